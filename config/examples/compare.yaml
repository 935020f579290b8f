# Do patients differ from controls in the size or in the timing of their response, given their age?
seed: 1
datasets:
  cohort:
    simulate: {model: groups}
analyses:
  patients: {method: compare, dataset: cohort, covariates: [age]}
