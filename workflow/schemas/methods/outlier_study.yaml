description: Ten sine waves and an outlier, under the dissertation's sampler and under the default.
type: object
x-dataset: false
properties:
  replicates:
    description: The number of simulated data sets.
    type: integer
    minimum: 2
    default: 10
  points:
    description: Time points per curve.
    type: integer
    minimum: 21
    default: 101
  lengths:
    description: The chain lengths at which the dissertation's sampler is run on the first data set.
    type: array
    items: {type: integer, minimum: 100, maximum: 10000000}
    minItems: 1
    default: [1000, 3000, 10000, 30000, 100000, 300000]
