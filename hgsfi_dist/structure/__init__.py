"""Any formula as a sum of products of powers, and what it costs to describe that structure."""
