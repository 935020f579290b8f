description: The explanatory figures of the dissertation's chapter 2.
type: object
x-dataset: false
properties: {}
