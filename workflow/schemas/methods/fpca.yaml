description: Principal components of curves, of volumes or of maps on a surface.
type: object
x-check: boldwarp.fpca.checks
properties:
  kind:
    description: ordinary and elastic decompose the curves; separable (volumes) and surface decompose the images. With auto, ordinary for tables, separable for volumes and surface for surfaces.
    enum: [auto, ordinary, elastic, separable, surface]
    default: auto
  components:
    description: How many components to keep.
    type: integer
    minimum: 1
    maximum: 1000
    default: 3
  variation:
    description: What kind elastic decomposes.
    enum: [joint, amplitude, phase]
    default: joint
  selection:
    description: How kind surface chooses each component's smoothing; 5-fold or generalised cross-validation.
    enum: [kfold, gcv]
    default: kfold
