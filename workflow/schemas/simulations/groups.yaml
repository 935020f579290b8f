description: Patients and controls in three regions, where the patients' response is larger, later and the same. Patients are also older, and age delays every region.
type: object
properties:
  subjects:
    description: The number of subjects, half of them patients.
    type: integer
    minimum: 6
    default: 40
  noise:
    description: The standard deviation of the white noise. The higher peak is about 1.
    type: number
    minimum: 0
    default: 0.05
