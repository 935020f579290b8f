description: Bayesian registration with credible bands, under a prior that ties neighbours' warps.
type: object
x-check: boldwarp.bayes.selection
properties:
  region:
    description: Register only this region's sites. By default, all sites together.
    type: [string, "null"]
    default: null
  sample:
    description: The sample (run or subject) to register, if there are several.
    type: [string, "null"]
    default: null
  graph:
    description: >-
      Which sites are neighbours. With auto, what edges, max_distance or neighbors implies; else the
      lattice for images, the mesh for surfaces, the 4 nearest for sites with coordinates, or none.
    enum: [auto, none, lattice, mesh, nearest, radius, edges]
    default: auto
  max_distance:
    description: Join sites this close (Dmax), in millimetres for images and kilometres for latitude and longitude.
    type: [number, "null"]
    exclusiveMinimum: 0
    default: null
  neighbors:
    description: Join each site to this many nearest sites.
    type: [integer, "null"]
    minimum: 1
    default: null
  weighted:
    description: Weight the edges of max_distance or neighbors by one over their length.
    type: boolean
    default: false
  edges:
    description: A table of edges, with columns source and target (site names) and perhaps weight.
    type: [string, "null"]
    format: path
    default: null
  model:
    description: The default, or the dissertation's Model 1 (independent) or Model 2 (CAR) with its own sampler.
    enum: [default, model1, model2]
    default: default
  likelihood:
    description: For the default model. function suits noisy curves; srvf is a loss, whose bands are not calibrated.
    enum: [function, srvf]
    default: function
  rho:
    description: The spatial dependence. By default it is learned, or 0.9 in model2.
    type: [number, "null"]
    minimum: 0
    maximum: 0.999
    default: null
  typical_shift:
    description: The prior's scale for the warps' root mean square shift, in units of time. By default, from the width of the mean curve's features.
    type: [number, "null"]
    exclusiveMinimum: 0
    default: null
  power:
    description: The power to which the likelihood is raised. By default it falls as far as the curves share their noise.
    type: [number, "null"]
    minimum: 0
    maximum: 1
    default: null
  n_basis:
    description: Coefficients per warp. By default 20, or 40 in the dissertation's models.
    type: [integer, "null"]
    minimum: 1
    maximum: 200
    default: null
  chains:
    description: The number of chains, each a job of its own.
    type: integer
    minimum: 1
    maximum: 64
    default: 4
  max_rhat:
    description: Sampling goes on until every R-hat is at most this.
    type: number
    minimum: 1
    default: 1.05
  min_ess:
    description: Sampling goes on until every bulk effective sample size is at least this.
    type: number
    minimum: 0
    maximum: 100000
    default: 400
  max_sweeps:
    description: The cap on each chain's sweeps. By default 50,000; the dissertation's models run exactly 10,000.
    type: [integer, "null"]
    minimum: 100
    maximum: 10000000
    default: null
  betas:
    description: The step sizes that the dissertation's sampler mixes. By default 0.0005 and 0.0001.
    type: [array, "null"]
    items: {type: number, minimum: 0, maximum: 1}
    default: null
