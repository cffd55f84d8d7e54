defaults:
  - /problem: ["4.1", "4.2", "4.3", "4.4", "4.5", "4.6", "4.7", "4.8", "4.9", "4.10", "4.11", "4.12", "4.13", "4.14"]
  - _self_
description: All 14 problems of the thesis with LM, and 4.1 to 4.8 without
method: hgsfi
runs: 30
methods:
  hgsfi: {lm.enabled: [false, true]}
problems:
  "4.9": &only_with_lm
    methods:
      hgsfi: {lm.enabled: true}
  "4.10": *only_with_lm
  "4.11": *only_with_lm
  "4.12": *only_with_lm
  "4.13": *only_with_lm
  "4.14": *only_with_lm
