# @package suite
problems:
  "4.4":
    formula: x**2 - x**7
    ranges: {x: [-5, 5]}
    points: 150
    grid: true
    criterion: {measure: test_value, threshold: 0.99}
    published:
      source: Jiang 1991
      figures:
        - {method: hgsfi, lm: false, tables: [4], correct_tables: [6], runs: 30,
           success_rate: 0.0, mean_generations: null, cpu_minutes: 4.274, correct_rate: 0.0,
           test_value_of_successes: null, test_value_of_all: 0.449476, r2_of_successes: null}
        - {method: hgsfi, lm: true, tables: [5], correct_tables: [6], runs: 30,
           success_rate: 0.8, mean_generations: 31.13, cpu_minutes: 84.44, correct_rate: 0.2333,
           test_value_of_successes: 0.997754, test_value_of_all: 0.923638, r2_of_successes: 0.999957}
