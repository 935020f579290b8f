# A small study of six methods, for benchmarks/interruptions.py.
datasets:
  peaks: {simulate: {model: curves, curves: 12, points: 41}}
  slice: {simulate: {model: lattice, side: 3, points: 41}}
  rest: {simulate: {model: resting, subjects: 4, side: 5, frames: 130}}
  patients: {simulate: {model: groups, subjects: 20}}
analyses:
  alignment: {method: register, dataset: peaks}
  classification: {method: classify, dataset: patients, permutations: 19}
  delays: {method: bayes, dataset: slice, chains: 2, min_ess: 100}
  changes: {method: changepoints, dataset: rest, resamples: 199}
  modes: {method: fpca, dataset: peaks}
  groups: {method: compare, dataset: patients, permutations: 199}
