# @package suite
problems:
  "4.7":
    formula: -2.3 + 3.0*x + 0.45*x**2 - 1.23*x**3
    ranges: {x: [-5, 5]}
    points: 100
    grid: true
    criterion: {measure: test_value, threshold: 0.99}
    published:
      source: Jiang 1991
      figures:
        - {method: hgsfi, lm: false, tables: [4], correct_tables: [6], runs: 30,
           success_rate: 0.0, mean_generations: null, cpu_minutes: 10.82, correct_rate: 0.0,
           test_value_of_successes: null, test_value_of_all: 0.919131, r2_of_successes: null}
        - {method: hgsfi, lm: true, tables: [5, 8], correct_tables: [6, 9], runs: 50,
           success_rate: 1.0, mean_generations: 10.44, cpu_minutes: 30.1, correct_rate: 0.56,
           test_value_of_successes: 0.998385, test_value_of_all: 0.998385, r2_of_successes: 0.999992}
