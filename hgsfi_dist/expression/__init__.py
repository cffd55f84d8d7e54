"""Formulas as flat trees: primitives, parsing, printing and export."""
