# Two groups of simulated subjects, whose responses differ in height and shape but are out of step.
datasets:
  cohort:
    simulate: {model: bold, setup: I, subjects: 60}
analyses:
  groups:
    method: classify
    dataset: cohort
    classifier: [elastic, srfSVM]
    permutations: 99
    grid: {rho: [0.1, 0.5, 0.9, 1], max_distance: [3, 7], smoothing_pairs: [3, 5]}
