"""Compiled evaluation, derivatives and Levenberg-Marquardt fitting."""
