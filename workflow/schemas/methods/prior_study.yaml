description: One region under the CAR prior and under independent priors, as published and by default.
type: object
properties:
  region:
    description: The region to register. By default, all sites together.
    type: [string, "null"]
    default: null
  sample:
    description: The sample (run or subject) to register, if there are several.
    type: [string, "null"]
    default: null
  max_distance:
    description: Join sites this close (Dmax). By default the graph is that of the method bayes.
    type: [number, "null"]
    exclusiveMinimum: 0
    default: null
  chains:
    description: The number of chains in each fit.
    type: integer
    minimum: 1
    maximum: 64
    default: 4
  max_sweeps:
    description: The cap on each chain's sweeps. By default 50,000; the dissertation's models run exactly 10,000.
    type: [integer, "null"]
    minimum: 100
    maximum: 10000000
    default: null
