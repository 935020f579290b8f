description: Real heights from the Berkeley Growth Study, which ship with the fdars package.
x-note: Berkeley Growth Study (Tuddenham and Snyder, 1954), as shipped with fdars
type: object
properties:
  children:
    description: Whose curves. With all, each sex is a region.
    enum: [girls, boys, all]
    default: girls
