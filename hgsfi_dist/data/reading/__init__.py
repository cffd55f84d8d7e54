"""Reading a user's table: from a file to cells, to columns of numbers, to inputs and a target."""
