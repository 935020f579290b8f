datasets:
  curves: {simulate: {model: curves, curves: 4, points: 21}}
  slice: {simulate: {model: lattice, side: 2, points: 21}}
  groups: {simulate: {model: groups, subjects: 12}}
  rest: {simulate: {model: resting, subjects: 2, frames: 40, side: 4}}
analyses:
  register: {method: register, dataset: slice}
  bayes: {method: bayes, dataset: slice, chains: 1, max_sweeps: 100}
  classify: {method: classify, dataset: groups, permutations: 9, folds: 2}
  changepoints: {method: changepoints, dataset: rest, resamples: 19, per_axis: 2}
  compare: {method: compare, dataset: groups, permutations: 19}
  fpca: {method: fpca, dataset: curves, components: 2}
