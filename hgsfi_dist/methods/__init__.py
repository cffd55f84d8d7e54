"""The search methods, behind one protocol."""
