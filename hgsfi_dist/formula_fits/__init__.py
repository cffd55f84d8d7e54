"""`fit_formula`: the constants of formulas that the user already has, and what is reported of them."""
