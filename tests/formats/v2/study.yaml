seed: 1
datasets:
  bumps: {curves: curves.csv}
analyses:
  alignment: {method: register, dataset: bumps}
