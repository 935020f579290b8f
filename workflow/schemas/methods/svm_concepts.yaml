description: The dissertation's explanatory Figures 2.1 and 2.4.
type: object
x-dataset: false
properties: {}
