# @package _global_
hydra:
  sweeper:
    params:
      ga.mutation_rate: 0.01,0.02,0.1
      ga.crossover_rate: 0.8,0.9
