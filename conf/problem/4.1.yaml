# @package suite
problems:
  "4.1":
    formula: x + x**2 + x**3 + x**4
    ranges: {x: [-2, 2]}
    points: 100
    grid: true
    criterion: {measure: test_value, threshold: 0.99}
    published:
      source: Jiang 1991
      figures:
        - {method: hgsfi, lm: false, tables: [4], correct_tables: [6], runs: 30,
           success_rate: 0.433, mean_generations: 32.85, cpu_minutes: 5.411, correct_rate: 0.3,
           test_value_of_successes: 0.99804, test_value_of_all: 0.965313, r2_of_successes: 0.99998}
        - {method: hgsfi, lm: true, tables: [5], correct_tables: [6], runs: 26,
           success_rate: 1.0, mean_generations: 10.5, cpu_minutes: 37.58, correct_rate: 0.5385,
           test_value_of_successes: 0.998411, test_value_of_all: 0.998411, r2_of_successes: 0.999994}
