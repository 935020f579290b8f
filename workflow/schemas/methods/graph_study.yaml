description: Warp error and coverage on simulated lattices, for several graphs and values of rho.
type: object
x-dataset: false
properties:
  replicates:
    description: The number of simulated data sets.
    type: integer
    minimum: 2
    default: 4
  rho:
    description: The fixed values of rho to try, beside the learned one.
    type: array
    items: {type: number, minimum: 0, maximum: 0.999}
    default: [0.5, 0.9, 0.99]
  side:
    description: Cells along each side of the lattice.
    type: integer
    minimum: 2
    maximum: 100
    default: 7
  length:
    description: The true warps' correlation length, in cells; 0 makes them independent.
    type: number
    minimum: 0
    maximum: 100
    default: 3
  noise:
    description: The standard deviation of the noise. The signal's is 0.86.
    type: number
    minimum: 0
    default: 0.3
