"""The adaptive search for a method's best settings. docs/tuning.md describes it."""
