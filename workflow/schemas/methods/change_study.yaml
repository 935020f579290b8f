description: How often the change tests reject on simulated data, with no change (size) or one in the covariance (power).
type: object
x-dataset: false
properties:
  table:
    description: The table to compute.
    enum: [size, power]
    default: size
  batch_size:
    description: Replicates per job. It changes no number.
    type: integer
    minimum: 1
    default: 50
  replicates:
    description: Simulated data sets per cell.
    type: integer
    minimum: 2
    default: 200
  noises:
    description: For size, the temporal laws of the noise. By default, all of them.
    type: [array, "null"]
    items:
      enum: [iid, ar0.3, ar0.6, ar0.8, ar+white, heavy-tailed, drifting, low-passed, band-passed,
        two-timescale, mixed, shared-volatility, separate-volatility]
    minItems: 1
    uniqueItems: true
    default: null
  calibration:
    description: The calibration under study, as in the changepoints method.
    enum: [auto, block, asymptotic]
    default: auto
