# Applied to every run. Options on the command line win.
# The workflow's own records say what is out of date, since Snakemake's do not travel with a copy.
rerun-triggers: [mtime]
rerun-incomplete: true
keep-going: true
# The workflow takes its own lock, which does not outlive a killed run.
nolock: true
scheduler: greedy
# Each job starts its own process, so Snakemake need not start one to read the workflow again.
force-use-threads: true
