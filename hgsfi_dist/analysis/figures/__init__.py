"""Figures for the page and papers."""
