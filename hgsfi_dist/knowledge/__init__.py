"""What the user knows of the law: its template, its units, its shape, and their own functions."""
