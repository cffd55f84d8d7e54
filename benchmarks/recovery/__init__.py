"""How often `frontier` finds a law in spoiled rows, and how well it predicts real tables. See `__main__`."""
