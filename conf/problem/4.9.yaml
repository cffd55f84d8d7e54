# @package suite
problems:
  "4.9":
    formula: 3.2*sin(x) + 2.5*cos(x)
    ranges: {x: [-2, 18]}
    points: 200
    grid: true
    criterion: {measure: test_value, threshold: 0.99}
    published:
      source: Jiang 1991
      figures:
        - {method: hgsfi, lm: true, tables: [8], correct_tables: [9], runs: 20,
           success_rate: 1.0, mean_generations: 4.8, cpu_minutes: 16.62, correct_rate: 0.85,
           test_value_of_successes: 0.999776, test_value_of_all: 0.999776, r2_of_successes: 1.0}
