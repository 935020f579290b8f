description: Noisy copies of a two-peaked curve, each under its own random warp and gain.
type: object
x-parts: samples
properties:
  samples:
    description: The number of samples, each a part of its own.
    type: integer
    minimum: 1
    default: 1
  curves:
    description: Curves (sites) per sample.
    type: integer
    minimum: 2
    default: 20
  points:
    description: Time points per curve, evenly spaced on [0, 1].
    type: integer
    minimum: 5
    default: 101
  warp:
    description: The warps' typical Fisher-Rao distance from the identity.
    type: number
    minimum: 0
    default: 0.15
  noise:
    description: The standard deviation of the white noise. The higher peak is about 1.
    type: number
    minimum: 0
    default: 0.03
