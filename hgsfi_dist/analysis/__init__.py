"""From stored runs to tables, statistics, figures and the report."""

import warnings

# From Python 3.12 on, compiling lets-plot's docstrings would print this among a user's tables.
warnings.filterwarnings("ignore", "invalid escape sequence", SyntaxWarning, ".*lets_plot")
