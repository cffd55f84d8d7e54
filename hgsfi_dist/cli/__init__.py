"""The command line: Hydra configuration and terminal output."""
