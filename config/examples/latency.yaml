# When does the cortex respond to sounds and to pictures, and are patients later than controls?
seed: 1
datasets:
  task:
    simulate: {model: latency, subjects: 16}
analyses:
  latency: {method: latency, dataset: task}
