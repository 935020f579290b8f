description: Align curves in time, and map each site's delay and amplitude.
type: object
x-check: boldwarp.registration.analysis
properties:
  templates:
    description: Which curves share a template. Those of a region, all of them (common), or the samples of one site.
    enum: [region, common, site]
    default: region
  period:
    description: The length of one cycle of a repeating design, in seconds for scans. Cycles are averaged, and may also shift as a whole.
    type: [number, "null"]
    exclusiveMinimum: 0
    default: null
  max_shift:
    description: The most that time may move, or none. With auto, 10 seconds for scans (at most a quarter of the period), and none for tables.
    type: [number, string, "null"]
    exclusiveMinimum: 0
    default: auto
  penalty:
    description: The cost of warping; 0.01 is light and 10 is heavy. With auto, it is chosen from the data, and noise is left alone.
    type: [number, string]
    minimum: 0
    default: auto
  smoothing:
    description: The degrees of freedom of the spline from which warps are estimated, or none. With auto, they are chosen from the data.
    type: [number, string, "null"]
    minimum: 3
    default: auto
  center:
    description: The template is the Karcher mean, or the median, which resists outlying curves.
    enum: [mean, median]
    default: mean
  solver:
    description: With fdasrsf, the reference implementation finds the warps, far more slowly.
    enum: [boldwarp, fdasrsf]
    default: boldwarp
