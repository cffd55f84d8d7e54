# @package suite
problems:
  "4.6":
    formula: 0.808162*exp(-1.21*x)
    ranges: {x: [-2, 8]}
    points: 100
    grid: true
    criterion: {measure: test_value, threshold: 0.99}
    published:
      source: Jiang 1991
      figures:
        - {method: hgsfi, lm: false, tables: [4], correct_tables: [6], runs: 30,
           success_rate: 0.5, mean_generations: 25.47, cpu_minutes: 8.549, correct_rate: 0.0333,
           test_value_of_successes: 0.994589, test_value_of_all: 0.976314, r2_of_successes: 0.999965}
        - {method: hgsfi, lm: true, tables: [5], correct_tables: [6], runs: 20,
           success_rate: 1.0, mean_generations: 2.05, cpu_minutes: 3.92, correct_rate: 0.85,
           test_value_of_successes: 0.99988, test_value_of_all: 0.99988, r2_of_successes: 0.999994}
