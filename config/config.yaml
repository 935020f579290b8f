# The demo: every method at small size, on simulated data. config/examples/ has them one by one.
title: boldwarp demo
seed: 1
output: results/demo
datasets:
  events: {simulate: {model: latency}}
  peaks: {simulate: {model: curves, curves: 30, noise: 0.05}}
  task: {simulate: {model: bold, setup: I, subjects: 60}}
  slice: {simulate: {model: lattice, side: 4, points: 61}, detrend: none, scale: none}
  rest: {simulate: {model: resting, subjects: 20, corrupt: 1, side: 8}}
  cortex: {simulate: {model: surface, signal: patches, noise: 3}}
  patients: {simulate: {model: groups}}
analyses:
  latency: {method: latency, dataset: events}
  alignment: {method: register, dataset: peaks}
  classification: {method: classify, dataset: task, permutations: 99}
  delays: {method: bayes, dataset: slice, min_ess: 200}
  changes: {method: changepoints, dataset: rest, resamples: 1999}
  modes: {method: fpca, dataset: peaks, kind: elastic}
  networks: {method: fpca, dataset: cortex}
  groups: {method: compare, dataset: patients, covariates: [age]}
  age: {method: regress, dataset: patients, target: age}
  unusual: {method: outliers, dataset: peaks}
  kinds: {method: cluster, dataset: patients, clusters: 2}
