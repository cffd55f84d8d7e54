defaults:
  - /problem: ["4.1", "4.2", "4.3", "4.4", "4.5", "4.6", "4.7", "4.8"]
  - _self_
description: The thesis's problems 4.1 to 4.8, with and without LM (its Tables 4 to 6)
method: hgsfi
runs: 30
tables: [4, 5, 6]
methods:
  hgsfi: {lm.enabled: [false, true]}
