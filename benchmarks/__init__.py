"""Timings, each peer measured in the same run. Run nothing else beside them."""
