description: A resting cohort of small volumes, in which some subjects have one known epidemic change.
type: object
properties:
  subjects:
    description: The number of readable scans. Adding some leaves the others as they are.
    type: integer
    minimum: 1
    maximum: 5000
    default: 197
  corrupt:
    description: The number of further scans that cannot be read.
    type: integer
    minimum: 0
    default: 0
  frames:
    description: Volumes per scan, two seconds apart.
    type: integer
    minimum: 30
    maximum: 5000
    default: 200
  side:
    description: Voxels along each side of the volume.
    type: integer
    minimum: 4
    maximum: 100
    default: 10
  noise:
    description: The temporal law of the noise.
    enum: [iid, ar0.3, ar0.6, ar0.8, ar+white, heavy-tailed, drifting, low-passed, band-passed,
      two-timescale, mixed, shared-volatility, separate-volatility]
    default: drifting
  mean_share:
    description: The chance that a subject's mean changes.
    type: number
    minimum: 0
    maximum: 1
    default: 0.4
  shift:
    description: The change in the mean, in standard deviations of the noise along its pattern.
    type: number
    default: 3
  covariance_share:
    description: The chance that a subject whose mean is steady has a change in the covariance.
    type: number
    minimum: 0
    maximum: 1
    default: 0.2
  variance_factor:
    description: By how much an extra network multiplies the variance along its pattern.
    type: number
    minimum: 1
    default: 6
