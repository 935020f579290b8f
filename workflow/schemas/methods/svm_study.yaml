description: The dissertation's comparison of four SVMs over repeated training and test sets, with baselines.
type: object
x-check: boldwarp.experiments.svm_study
properties:
  draw:
    description: Each replicate splits the dataset at random, or splits a new cohort from the dataset's simulator.
    enum: [splits, cohorts]
    default: splits
  batch_size:
    description: Replicates per job. It changes no number.
    type: integer
    minimum: 1
    default: 5
  replicates:
    description: The number of replicates.
    type: integer
    minimum: 1
    maximum: 10000
    default: 10
  test_share:
    description: The share of the subjects that each replicate sets aside.
    type: number
    exclusiveMinimum: 0
    exclusiveMaximum: 1
    default: 0.2
  fresh:
    description: With new cohorts, how many further subjects each fitted classifier is scored on.
    type: integer
    minimum: 0
    default: 400
  classifier:
    description: The classifiers to compare. The baselines always run.
    type: array
    minItems: 1
    uniqueItems: true
    items: {enum: [fSVM, rfSVM, sfSVM, srfSVM, elastic]}
    default: [fSVM, rfSVM, sfSVM, srfSVM, elastic]
  show_regions:
    description: The regions in the example figures. By default, the first two.
    type: [array, "null"]
    items: {type: string}
    maxItems: 4
    default: null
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
