# Two groups of simulated subjects, whose responses differ in height and shape but are out of step.
datasets:
  cohort:
    simulate: {model: bold, setup: I, subjects: 60}
analyses:
  groups:
    method: classify
    dataset: cohort
    permutations: 99
