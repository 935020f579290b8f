description: Test each scan, or a sequence of curves, for a change in its mean and its covariance.
type: object
x-check: boldwarp.changepoints.sequences
properties:
  sequence:
    description: What follows one another, frames in time or whole curves. With auto, curves if a table's curves are named by years or dates; a table that could be either is refused.
    enum: [auto, frames, curves]
    default: auto
  tests:
    description: What may change.
    type: array
    items: {enum: [mean, covariance]}
    minItems: 1
    uniqueItems: true
    default: [mean, covariance]
  elastic:
    description: For a sequence of curves, also test amplitude and phase separately.
    type: boolean
    default: true
  alternative:
    description: A change and a return (epidemic), or at most one change (amoc). With auto, epidemic for frames and amoc for curves.
    enum: [auto, epidemic, amoc]
    default: auto
  trend:
    description: Whether a linear trend is drift, to be ignored, or a change. With auto, drift for frames and a change for curves.
    enum: [auto, drift, change]
    default: auto
  statistic:
    description: The sum or the maximum over all possible intervals.
    enum: [sum, max]
    default: sum
  calibration:
    description: With auto, a sieve bootstrap for the mean and prewhitened permutation for the covariance. The other two reject far too often, and are for comparison.
    enum: [auto, block, asymptotic]
    default: auto
  basis:
    description: The kind of principal components. With auto, separable for volumes.
    enum: [auto, separable, ordinary]
    default: auto
  per_axis:
    description: Separable components along each axis of a volume.
    type: integer
    minimum: 1
    default: 4
  components:
    description: The number of leading components that are tested.
    type: integer
    minimum: 1
    maximum: 128
    default: 8
  resamples:
    description: The most resamples per test. A cohort needs at least its size divided by `alpha`.
    type: integer
    minimum: 19
    maximum: 10000000
    default: 9999
  alpha:
    description: The level of each test; in a cohort, its false discovery rate.
    type: number
    exclusiveMinimum: 0
    exclusiveMaximum: 1
    default: 0.05
