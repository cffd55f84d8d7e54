"""Symbolic regression: find the formula behind a table, once or thousands of times."""
