# @package suite
problems:
  "4.11":
    formula: 0.1 - 2*x + 0.5*log(x)
    ranges: {x: [0.2, 20.2]}  # the grid leaves out the upper end: 0.2, 0.4, .. 20
    points: 100
    grid: true
    criterion: {measure: test_value, threshold: 0.99}
    published:
      source: Jiang 1991
      figures:
        - {method: hgsfi, lm: true, tables: [8], correct_tables: [9], runs: 25,
           success_rate: 1.0, mean_generations: 1.0, cpu_minutes: 2.04, correct_rate: 0.08,
           test_value_of_successes: 0.996607, test_value_of_all: 0.996607, r2_of_successes: 0.99983}
