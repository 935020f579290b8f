# boldwarp run study.yaml --profile slurm --default-resources slurm_partition=NAME slurm_account=NAME
# Each rule's memory and run time scale with its input, and double on each retry.
executor: slurm
jobs: 200
local-cores: 2
retries: 2
latency-wait: 60
# `sacct` hangs on clusters without an accounting database; `squeue` works on all.
slurm-status-command: squeue
slurm-init-seconds-before-status-checks: 10
# A job costs some 20 s of queueing and polling, so short steps share one. Analyses never do,
# since a group fails as a whole.
groups:
  read: prepare
  simulate: prepare
  preprocess: prepare
  tables: outputs
  figures: outputs
