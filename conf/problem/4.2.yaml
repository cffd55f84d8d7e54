# @package suite
problems:
  "4.2":
    formula: sin(x) + cos(x) + x + x**2
    ranges: {x: [-5, 5]}
    points: 150
    grid: true
    criterion: {measure: test_value, threshold: 0.99}
    published:
      source: Jiang 1991
      figures:
        - {method: hgsfi, lm: false, tables: [4], correct_tables: [6], runs: 30,
           success_rate: 0.733, mean_generations: 23.73, cpu_minutes: 6.19, correct_rate: 0.3,
           test_value_of_successes: 0.99684, test_value_of_all: 0.987427, r2_of_successes: 0.999962}
        - {method: hgsfi, lm: true, tables: [5], correct_tables: [6], runs: 20,
           success_rate: 1.0, mean_generations: 10.65, cpu_minutes: 79.33, correct_rate: 0.6,
           test_value_of_successes: 0.99845, test_value_of_all: 0.99845, r2_of_successes: 0.999983}
