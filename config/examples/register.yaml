# Align noisy two-peaked curves with the defaults, and with the classic method for comparison.
seed: 1
datasets:
  peaks:
    simulate: {model: curves, noise: 0.1}
analyses:
  alignment: {method: register, dataset: peaks}
  classic_alignment: {method: register, dataset: peaks, penalty: 0, smoothing: none}
