# Delays with credible bands in a small simulated slice. The voxel lattice is the prior's graph.
title: Bayesian registration of a slice
datasets:
  slice:
    simulate: {model: lattice, side: 4, points: 61}
    detrend: none
    scale: none
analyses:
  delays: {method: bayes, dataset: slice, min_ess: 200}
