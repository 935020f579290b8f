description: Task fMRI of two groups, in the manner of neuRosim, with warped responses.
type: object
properties:
  setup:
    description: >-
      I and II are the dissertation's: a 50 x 50 image, two regions of 49 voxels, 100 scans.
      antisaccade has the sizes of its real study: 20 regions, 1,666 voxels in 3-D, 182 scans.
    enum: [I, II, antisaccade]
    default: I
  scenario:
    description: >-
      What the dissertation leaves open. B: neuRosim's noise, and the same warp in each cycle.
      A: far weaker noise, all of it scaled by the SNR. C: one warp over the whole run.
    enum: [A, B, C]
    default: B
  subjects:
    description: Subjects, who alternate between the groups. By default 100, or 61 for antisaccade.
    type: [integer, "null"]
    minimum: 1
    default: null
  voxels:
    description: Simulate only the regions, or the whole image with its silent background.
    enum: [regions, image]
    default: regions
  design:
    description: Blocks, or brief events at jittered times within the blocks.
    enum: [block, event]
    default: block
  effect:
    description: The peak of group 2's response. Group 1's is 1.
    type: number
    default: 1.2
  peak_shape:
    description: The shape of group 2's response, which peaks at 0.9 times this many seconds. Group 1's is 6. By default 7 in setup I, otherwise 6.
    type: [number, "null"]
    minimum: 1
    maximum: 11
    default: null
  amplitude_spread:
    description: The standard deviation of each subject's gain. By default 0, or 0.2 for antisaccade.
    type: [number, "null"]
    minimum: 0
    default: null
  fading:
    description: A voxel d voxels from its region's centre responds with weight (1 + exp(-fading d²)) / 2.
    type: number
    minimum: 0
    default: 0
  warp:
    description: The standard deviation of the warps' Fourier coefficients. By default 0.1, or 0.02 in scenario C.
    type: [number, "null"]
    minimum: 0
    maximum: 1
    default: null
  warp_per:
    description: Each subject has one warp per region, or one per voxel.
    enum: [region, voxel]
    default: region
  snr:
    description: Group 1's mean activation over the noise level σ. By default 5 in setup II, otherwise 2.
    type: [number, "null"]
    exclusiveMinimum: 0
    default: null
  noise:
    description: The weights of the kinds of noise.
    type: object
    additionalProperties: false
    default: {}
    properties:
      white: {type: number, minimum: 0, default: 0.3}
      temporal: {type: number, minimum: 0, default: 0.3}
      drift: {type: number, minimum: 0, default: 0.01}
      physiological: {type: number, minimum: 0, default: 0.09}
      task: {type: number, minimum: 0, default: 0}
      spatial: {type: number, minimum: 0, default: 0.3}
  rician:
    description: Make the white noise Rician.
    type: boolean
    default: false
  autocorrelation:
    description: The temporal noise's AR(1) coefficient. By default 0.2, or 0.4 in scenario C.
    type: [number, "null"]
    minimum: 0
    maximum: 0.99
    default: null
  fwhm:
    description: The spatial noise's smoothness, in voxels. By default 4, or 3 in scenario C.
    type: [number, "null"]
    minimum: 0.1
    maximum: 10
    default: null
  baseline:
    description: A constant added to every voxel. It does not change the noise level.
    type: number
    default: 0
