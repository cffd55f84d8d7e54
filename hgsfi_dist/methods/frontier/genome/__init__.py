"""The compiled part of `frontier`: its formulas as sums of products of powers, and the edits made to them."""
