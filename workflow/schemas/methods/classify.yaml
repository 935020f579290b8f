description: Tell classes of samples apart, with nested cross-validation, a permutation test and baselines.
type: object
x-check: boldwarp.classification.checks
properties:
  classifier:
    description: One classifier, or several. The first gets the permutation test and the maps. The baselines always run.
    type: array
    minItems: 1
    uniqueItems: true
    items: {enum: [elastic, fSVM, rfSVM, sfSVM, srfSVM]}
    default: [elastic]
  folds:
    description: Folds for testing. By default 5; or one per group, if there are at most 20 groups and they hold several classes, as runs do.
    type: [integer, "null"]
    minimum: 2
    default: null
  permutations:
    description: Shuffles of the labels for the p-value; 0 for no test.
    type: integer
    minimum: 0
    maximum: 1000000
    default: 199
  priors:
    description: Whether the elastic classifier expects classes at their observed frequencies, or equally often.
    enum: [observed, equal]
    default: observed
  label:
    description: The column of the samples that holds their classes.
    type: string
    default: label
  classes:
    description: The classes to tell apart. By default, all of them.
    type: [array, "null"]
    items: {type: string}
    default: null
  cycles:
    description: How many times the design repeats within a sample. By default it is read from the events if they keep one rhythm, and is otherwise 1.
    type: [number, "null"]
    minimum: 1
    default: null
  grid:
    description: The values over which the SVMs are tuned. An axis that is left out takes those of the dissertation's Table 2.2.
    type: object
    additionalProperties: false
    default: {}
    properties:
      rho: {type: array, minItems: 1, items: {type: number, minimum: 0, maximum: 1}}
      max_distance: {type: array, minItems: 1, items: {type: number, minimum: 0}}
      penalty: {type: array, minItems: 1, items: {type: number, exclusiveMinimum: 0}}
      smoothing_pairs: {type: array, minItems: 1, items: {type: integer, minimum: 1, maximum: 24}}
      srvf_pairs: {type: array, minItems: 1, items: {type: integer, minimum: 1, maximum: 24}}
