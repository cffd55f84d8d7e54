"""How often a method finds a law in spoiled rows, and how well it predicts real tables. See `__main__`."""
