# Which scans of a small resting cohort are not stationary, and when? One scan cannot be read.
title: Change points in a resting cohort
datasets:
  rest:
    simulate: {model: resting, subjects: 20, corrupt: 1, side: 8}
analyses:
  changes: {method: changepoints, dataset: rest, resamples: 1999}
