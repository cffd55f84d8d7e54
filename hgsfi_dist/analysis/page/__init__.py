"""The report: what it holds, as a page and as objects."""
