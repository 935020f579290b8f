# Age from three regions' responses, which are later in older subjects.
seed: 1
datasets:
  patients:
    simulate: {model: groups, subjects: 80}
analyses:
  age: {method: regress, dataset: patients, target: age}
