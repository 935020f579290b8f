# Principal components of amplitude and phase, and of noisy maps on the cortex.
seed: 1
datasets:
  bumps:
    simulate: {model: curves, curves: 40}
  cortex:
    simulate: {model: surface, signal: patches, noise: 3}
analyses:
  modes: {method: fpca, dataset: bumps, kind: elastic}
  networks: {method: fpca, dataset: cortex}
