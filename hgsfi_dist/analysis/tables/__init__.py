"""Tables for the terminal, the page and papers."""
