# @package suite
problems:
  "4.10":
    formula: 0.45 + 6.032*exp(-x)
    ranges: {x: [0, 20]}
    points: 100
    grid: true
    criterion: {measure: test_value, threshold: 0.99}
    published:
      source: Jiang 1991
      figures:
        - {method: hgsfi, lm: true, tables: [8], correct_tables: [9], runs: 23,
           success_rate: 0.957, mean_generations: 10.36, cpu_minutes: 95.75, correct_rate: 0.8261,
           test_value_of_successes: 0.999231, test_value_of_all: 0.991547, r2_of_successes: 0.999993}
