# One population stays whole. Subjects divided in two by shape are compared with their labels.
seed: 1
datasets:
  peaks:
    simulate: {model: curves, curves: 40}
  patients:
    simulate: {model: groups, subjects: 60}
analyses:
  whole: {method: cluster, dataset: peaks}
  halves: {method: cluster, dataset: patients, clusters: 2}
