"""From stored runs to figures with their uncertainty: the summary, rankings and comparisons."""
