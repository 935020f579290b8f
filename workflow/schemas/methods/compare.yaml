description: Permutation tests of whether labelled samples differ in amplitude and in phase.
type: object
x-check: boldwarp.comparison.checks
properties:
  label:
    description: The column of the samples table to compare. With one sample, the curves themselves are compared, by this column of the sites table.
    type: string
    default: label
  covariates:
    description: Columns of the same table to adjust for. Text is treated as a factor.
    type: array
    items: {type: string}
    default: []
  by:
    description: Test each region's mean curve, or each site. With auto, regions, unless a table's sites are all in one.
    enum: [auto, region, site]
    default: auto
  permutations:
    description: Random permutations per test. A lone discovery among m regions needs at least m / alpha.
    type: integer
    minimum: 19
    maximum: 10000000
    default: 9999
  alpha:
    description: The false discovery rate across regions, for amplitude and for phase apart.
    type: number
    exclusiveMinimum: 0
    exclusiveMaximum: 1
    default: 0.05
