# The top level of a study file. Each dataset follows dataset.yaml, each analysis the file of its
# method in methods/, and each `simulate:` the file of its model in simulations/.
type: object
additionalProperties: false
required: [analyses]
properties:
  title:
    description: The report's heading. By default, the study file's name.
    type: [string, "null"]
    default: null
  seed:
    description: Every random number in the study derives from this.
    type: integer
    default: 1
  output:
    description: The output folder, relative to the working directory. By default, results/<study file's stem>.
    type: [string, "null"]
    default: null
  datasets:
    description: The data, by name.
    type: object
    additionalProperties: {type: object}
    default: {}
  analyses:
    description: What to compute, by name.
    type: object
    additionalProperties: {type: object}
    minProperties: 1
  exhibits:
    description: Figures, tables and filled-in texts to collect in exhibits/, under the names that a paper gives them.
    type: object
    default: {}
    additionalProperties:
      type: object
      additionalProperties: false
      properties:
        analysis: {type: string}
        figure: {type: string}
        table: {type: string}
        template: {type: string, format: path}
