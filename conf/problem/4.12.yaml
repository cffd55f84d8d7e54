# @package suite
problems:
  "4.12":
    formula: x/(0.3 + 0.06*x)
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
        - {method: hgsfi, lm: true, tables: [10], correct_tables: [11], runs: 20,
           success_rate: 1.0, mean_generations: 8.4, cpu_minutes: 99.84, correct_rate: 0.2,
           test_value_of_successes: 0.999674, test_value_of_all: 0.999674, r2_of_successes: 0.999996}
