description: The pinching effect and the centring of a template, on made-up curves.
type: object
x-dataset: false
properties:
  curves:
    description: The number of randomly warped curves in the centring example.
    type: integer
    minimum: 2
    maximum: 1000
    default: 10
