# @package suite
problems:
  "4.5":
    formula: 3.1416*x + 2.718*x**2
    ranges: {x: [-5, 5]}
    points: 100
    grid: true
    criterion: {measure: test_value, threshold: 0.99}
    published:
      source: Jiang 1991
      figures:
        - {method: hgsfi, lm: false, tables: [4], correct_tables: [6], runs: 30,
           success_rate: 0.567, mean_generations: 32.17, cpu_minutes: 6.702, correct_rate: 0.0333,
           test_value_of_successes: 0.992964, test_value_of_all: 0.983683, r2_of_successes: 0.999894}
        - {method: hgsfi, lm: true, tables: [5], correct_tables: [6], runs: 20,
           success_rate: 1.0, mean_generations: 3.65, cpu_minutes: 6.94, correct_rate: 0.95,
           test_value_of_successes: 0.999929, test_value_of_all: 0.999929, r2_of_successes: 1.0}
