# One entry under `datasets`. Give one source: curves, bold, bids, scans or simulate.
# Preprocessing gets the keys marked `x-stage: preprocess`; changing them does not reread the data.
type: object
additionalProperties: false
properties:
  # Sources
  curves:
    description: A table of curves (CSV, TSV or xlsx).
    type: [string, "null"]
    format: path
    default: null
  bold:
    description: One run, as a 4-D image or a surface series; for two hemispheres, a list of two files.
    type: [array, "null"]
    items: {type: string, format: path}
    minItems: 1
    maxItems: 2
    default: null
  bids:
    description: A BIDS or fMRIPrep folder.
    type: [string, "null"]
    format: path
    default: null
  scans:
    description: A sample sheet, with a row per run and its image or table in the column bold or file.
    type: [string, "null"]
    format: path
    default: null
  simulate:
    description: Simulated data; `model` names the simulation.
    type: [object, "null"]
    default: null

  # Tables of curves
  layout:
    description: One curve per column, one per row, or long (a row per observation).
    enum: [auto, columns, rows, long]
    default: auto
  time_column:
    description: The column of times, or none. With auto, a column with a name like time or date, or else the first.
    type: [string, "null"]
    default: auto
  value_column:
    description: The column of values in a long table. By default, the one called value, or the only numeric one left.
    type: [string, "null"]
    default: null
  site_column:
    description: The columns that name a curve's site, in a long table or one with a curve per row.
    type: [array, "null"]
    items: {type: string}
    default: null
  sample_column:
    description: The columns that name a curve's sample, in a long table or one with a curve per row.
    type: [array, "null"]
    items: {type: string}
    default: null
  sites:
    description: A table with a row per site, joined by name, that gives coordinates and regions.
    type: [string, "null"]
    format: path
    default: null
  sites_by_position:
    description: Pair the rows of `sites` with the curves in order, for a table that has no names.
    type: boolean
    default: false
  region_column:
    description: The column that gives each site's region, or none. With auto, one called region, network or community.
    type: [string, "null"]
    default: auto
  format:
    description: How the file in `curves` or `scans` is written, where that cannot be told from it.
    type: object
    additionalProperties: false
    default: {}
    properties:
      separator:
        description: The character between fields.
        enum: [auto, comma, semicolon, tab, space, bar]
        default: auto
      decimal:
        description: The decimal mark.
        enum: [auto, point, comma]
        default: auto
      encoding:
        description: The text encoding, such as cp1252.
        type: string
        default: auto
      header_line:
        description: The line that names the columns, counting from 1; 0 for a table without one.
        type: [integer, "null"]
        minimum: 0
        default: null
      sheet:
        description: The worksheet's name. By default, the first.
        type: [string, "null"]
        default: null
      dates:
        description: The form of dates, such as "%d/%m/%Y".
        type: [string, "null"]
        default: null

  # Samples and labels
  samples:
    description: A table with a row per sample or subject, joined by name, that gives labels, groups and covariates. For BIDS, participants.tsv by default.
    type: [string, "null"]
    format: path
    default: null
  label_column:
    description: The column that gives each sample's class. By default, one called label.
    type: [string, "null"]
    default: null
  group_column:
    description: The column whose samples cross-validation keeps together. By default the subject, or else a column called group; for one subject's scans, the run.
    type: [string, "null"]
    default: null
  exclude:
    description: Subjects, runs or curves to leave out, by name.
    type: array
    items: {type: string}
    default: []
  classes:
    description: Keep only the samples with these labels.
    type: [array, "null"]
    items: {type: string}
    default: null
    x-stage: preprocess

  # Scans
  entities:
    description: The BIDS entities to select, such as task, space or acq; each takes a value or a list.
    type: object
    additionalProperties: {type: array, items: {type: string}}
    default: {}
  bids_raw:
    description: The raw BIDS folder with the events and participants of an fMRIPrep folder. By default, the one whose derivatives/ holds it.
    type: [string, "null"]
    format: path
    default: null
  tr:
    description: Seconds between volumes, or between a table's points. It overrides sidecars and headers.
    type: [number, "null"]
    exclusiveMinimum: 0
    default: null
  events:
    description: A table with columns onset, duration and trial_type, for every run that has none of its own.
    type: [string, "null"]
    format: path
    default: null
  confounds_file:
    description: The confounds of the run in `bold`, with a row per volume.
    type: [string, "null"]
    format: path
    default: null

  # Regions
  mask:
    description: An image whose non-zero voxels are kept. By default, each run's brain mask, or the voxels with signal.
    type: [array, "null"]
    items: {type: string, format: path}
    minItems: 1
    maxItems: 2
    default: null
  atlas:
    description: A label image, with a whole number per region and 0 for the background.
    type: [array, "null"]
    items: {type: string, format: path}
    minItems: 1
    maxItems: 2
    default: null
  atlas_names:
    description: A table with columns index and name. By default, the .tsv file beside the atlas.
    type: [string, "null"]
    format: path
    default: null
  spheres:
    description: A table of regions with columns name, x, y, z and perhaps radius, in millimetres.
    type: [string, "null"]
    format: path
    default: null
  radius:
    description: The radius in millimetres of spheres that give none.
    type: number
    exclusiveMinimum: 0
    default: 6
  regions:
    description: Keep only these regions, by name.
    type: [array, "null"]
    items: {type: string}
    default: null
  mesh:
    description: The mesh of surface data, one file per hemisphere. By default, fsaverage5.
    type: [array, "null"]
    items: {type: string, format: path}
    minItems: 1
    maxItems: 2
    default: null
  fwhm:
    description: Smooth each volume with a Gaussian of this full width at half maximum, in millimetres.
    type: [number, "null"]
    exclusiveMinimum: 0
    default: null

  # Preprocessing, in the order of its steps
  dummy_scans:
    description: Volumes to drop from the start of each run. The others keep their times.
    type: integer
    minimum: 0
    default: 0
    x-stage: preprocess
  keep_volumes:
    description: Keep at most this many volumes of each run after the dummy scans.
    type: [integer, "null"]
    minimum: 3
    default: null
    x-stage: preprocess
  scrub:
    description: Mark volumes as missing where framewise displacement is above this many millimetres.
    type: [number, "null"]
    exclusiveMinimum: 0
    default: null
    x-stage: preprocess
  max_missing:
    description: Exclude a run or an epoch with more than this share of its volumes missing.
    type: number
    minimum: 0
    maximum: 1
    default: 0.5
    x-stage: preprocess
  confounds:
    description: What to regress out. Column names, patterns with *, or motion, motion24, wm_csf and compcor.
    type: array
    items: {type: string}
    default: []
    x-stage: preprocess
  detrend:
    description: The polynomial drift to remove. With auto, linear for scans and none for tables.
    enum: [auto, none, linear, quadratic, cubic]
    default: auto
    x-stage: preprocess
  high_pass:
    description: Remove drifts slower than this many hertz. This also removes the shifts that a test of the mean looks for.
    type: [number, "null"]
    exclusiveMinimum: 0
    default: null
    x-stage: preprocess
  scale:
    description: Percent signal change, z-scores or none. With auto, percent for scans that have a baseline.
    enum: [auto, none, percent, zscore]
    default: auto
    x-stage: preprocess
  average_regions:
    description: Replace each region's sites by their mean curve.
    type: boolean
    default: false
    x-stage: preprocess
  derivative:
    description: Analyse the smoothed first or second derivative, such as growth velocity.
    enum: [0, 1, 2]
    default: 0
    x-stage: preprocess
  epochs:
    description: Cut a sample out of each run at each event.
    type: [object, "null"]
    additionalProperties: false
    required: [length]
    default: null
    x-stage: preprocess
    properties:
      length:
        description: The length of an epoch in seconds.
        type: number
        exclusiveMinimum: 0
      start:
        description: Where an epoch starts, in seconds after its onset; negative for before.
        type: number
        default: 0
      column:
        description: The column of the events that gives the trial type.
        type: string
        default: trial_type
      trial_types:
        description: Keep only these kinds of event.
        type: [array, "null"]
        items: {type: string}
        default: null
      drop_late:
        description: Exclude events that start after their run has ended, rather than stop.
        type: boolean
        default: false
  period:
    description: Cut each curve into cycles of this length, each a sample.
    type: [number, "null"]
    exclusiveMinimum: 0
    default: null
    x-stage: preprocess
  average:
    description: Average the epochs or cycles of each run, or all samples of each subject, label by label.
    enum: [none, run, subject]
    default: none
    x-stage: preprocess
