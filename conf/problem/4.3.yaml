# @package suite
problems:
  "4.3":
    formula: cos(x + x)
    ranges: {x: [0, 6]}
    points: 20
    grid: true
    criterion: {measure: test_value, threshold: 0.99}
    published:
      source: Jiang 1991
      figures:
        - {method: hgsfi, lm: false, tables: [4], correct_tables: [6], runs: 25,
           success_rate: 1.0, mean_generations: 3.36, cpu_minutes: 0.048, correct_rate: 0.96,
           test_value_of_successes: 0.999633, test_value_of_all: 0.999633, r2_of_successes: 0.999997}
        - {method: hgsfi, lm: true, tables: [5], correct_tables: [6], runs: 30,
           success_rate: 1.0, mean_generations: 1.066, cpu_minutes: 0.425, correct_rate: 1.0,
           test_value_of_successes: 0.999952, test_value_of_all: 0.999952, r2_of_successes: 1.0}
