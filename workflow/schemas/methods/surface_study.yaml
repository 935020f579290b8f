description: Plain, heat-kernel and smooth-manifold PCA compared on simulated fsaverage5 maps.
type: object
x-dataset: false
properties:
  replicates:
    description: The number of simulated data sets.
    type: integer
    minimum: 2
    default: 15
  samples:
    description: Subjects per data set.
    type: integer
    minimum: 10
    default: 50
  signal:
    description: The true components, as in the surface simulation.
    enum: [smooth, detailed, patches]
    default: smooth
  noise:
    description: The standard deviation of the noise. Each component has unit mean square.
    type: number
    exclusiveMinimum: 0
    default: 10
  noise_passes:
    description: Passes of heat-kernel smoothing that correlate the noise in space; 0 for white noise.
    type: integer
    minimum: 0
    maximum: 1000
    default: 0
