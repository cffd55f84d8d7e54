"""From keys and values to a finished folder: what the command and `run_batch` share."""
