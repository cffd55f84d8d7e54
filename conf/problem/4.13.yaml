# @package suite
problems:
  "4.13":
    formula: 10/(1 + 25*exp(-0.8*x))
    ranges: {x: [0, 10]}
    points: 100
    grid: true
    criterion: {measure: test_value, threshold: 0.999}
    methods:
      hgsfi:
        primitives: [+, "-", "*", /, "**", sq, exp, log, sin, cos]
    published:
      source: Jiang 1991
      figures:
        - {method: hgsfi, lm: true, tables: [10], correct_tables: [11], runs: 30,
           success_rate: 0.967, mean_generations: 18.55, cpu_minutes: 350.3, correct_rate: 0.0,
           test_value_of_successes: 0.999344, test_value_of_all: 0.99861, r2_of_successes: 0.999998}
