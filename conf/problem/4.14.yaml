# @package suite
problems:
  "4.14":
    formula: 0.6/(0.6 - 0.3)*(exp(-0.3*x) - exp(-0.6*x))
    ranges: {x: [0, 20]}
    points: 100
    grid: true
    criterion: {measure: test_value, threshold: 0.99}
    methods:
      hgsfi:
        primitives: [+, "-", "*", /, "**", sq, exp, log, sin, cos]
    published:
      source: Jiang 1991
      figures:
        - {method: hgsfi, lm: true, tables: [10], correct_tables: [11], runs: 20,
           success_rate: 0.95, mean_generations: 11.42, cpu_minutes: 152.5, correct_rate: 0.0,
           test_value_of_successes: 0.995469, test_value_of_all: 0.994697, r2_of_successes: 0.999951}
