description: One slice of noisy curves, under warps that vary smoothly in space.
type: object
properties:
  side:
    description: Voxels along each side.
    type: integer
    minimum: 2
    maximum: 1000
    default: 7
  points:
    description: Time points per curve, evenly spaced on [0, 1].
    type: integer
    minimum: 11
    default: 101
  warp:
    description: The standard deviation of the warps' first Fourier coefficients.
    type: number
    minimum: 0
    maximum: 0.3
    default: 0.1
  length:
    description: The warps' correlation length, in voxels; 0 makes them independent.
    type: number
    minimum: 0
    maximum: 100
    default: 3
  noise:
    description: The standard deviation of the noise. The signal's is 0.86.
    type: number
    minimum: 0
    default: 0.3
  autocorrelation:
    description: The noise's AR(1) coefficient.
    type: number
    minimum: 0
    maximum: 0.99
    default: 0
