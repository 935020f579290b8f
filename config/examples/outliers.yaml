# Depths, box plots and tolerance bands of curves that vary in height and timing.
seed: 1
datasets:
  peaks:
    simulate: {model: curves, curves: 100}
analyses:
  unusual: {method: outliers, dataset: peaks}
