description: One noisy map per subject on the left fsaverage5 hemisphere, with three true components.
type: object
properties:
  samples:
    description: The number of subjects.
    type: integer
    minimum: 4
    default: 50
  signal:
    description: The true components, whose scores have standard deviations 5, 3 and 1. Laplace-Beltrami eigenfunctions 1, 2 and 3 (smooth) or 20, 50 and 100 (detailed), or local bumps (patches).
    enum: [smooth, detailed, patches]
    default: smooth
  noise:
    description: The standard deviation of the noise. Each component has unit mean square.
    type: number
    minimum: 0
    default: 10
  noise_passes:
    description: Passes of heat-kernel smoothing that correlate the noise in space; 0 for white noise.
    type: integer
    minimum: 0
    maximum: 1000
    default: 0
