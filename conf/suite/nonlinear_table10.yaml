defaults:
  - /problem: ["4.8", "4.12", "4.13", "4.14"]
  - _self_
description: The thesis's four models that are nonlinear in their constants (its Tables 10 and 11)
method: hgsfi
runs: 30
tables: [10, 11]
