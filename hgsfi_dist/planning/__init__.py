"""From settings, suites and tables to the plan of a batch."""
