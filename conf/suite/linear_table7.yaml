defaults:
  - /problem: ["4.7", "4.9", "4.10", "4.11"]
  - _self_
description: The thesis's four models that are linear in their constants (its Tables 8 and 9)
method: hgsfi
runs: 30
tables: [8, 9]
