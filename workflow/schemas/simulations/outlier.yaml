description: >-
  Ten warped sine waves and an outlier of five times their frequency. The sites lie on a circle
  round the outlier, so `max_distance: 1` gives the dissertation's hub-and-ring graph.
type: object
properties:
  points:
    description: Time points per curve, evenly spaced on [0, 1].
    type: integer
    minimum: 21
    default: 101
  warp:
    description: The standard deviation of the warps' first Fourier coefficients.
    type: number
    minimum: 0
    maximum: 0.3
    default: 0.1
  noise:
    description: The standard deviation of the white noise.
    type: number
    minimum: 0
    default: 0
