# @package suite
problems:
  "4.8":
    formula: 21.10 - 19.81*exp(-0.00177*x**3.180)
    ranges: {x: [0, 14]}
    points: 140
    grid: true
    criterion: {measure: test_value, threshold: 0.99}
    methods:
      hgsfi:
        primitives: [+, "-", "*", /, "**", sq, exp, log, sin, cos]
    published:
      source: Jiang 1991
      figures:
        - {method: hgsfi, lm: false, tables: [4], correct_tables: [6], runs: 30,
           success_rate: 0.0, mean_generations: null, cpu_minutes: 2.825, correct_rate: 0.0,
           test_value_of_successes: null, test_value_of_all: 0.890589, r2_of_successes: null}
        - {method: hgsfi, lm: true, tables: [5, 10], correct_tables: [6, 11], runs: 49,
           success_rate: 1.0, mean_generations: 14.31, cpu_minutes: 107.4, correct_rate: 0.0,
           test_value_of_successes: 0.993469, test_value_of_all: 0.993469, r2_of_successes: 0.999791}
