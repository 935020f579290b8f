datasets:
  peaks: {simulate: {model: curves}}
analyses:
  alignment: {method: register, dataset: peaks}
