# Applied to every run. Options on the command line win.
# Not `code`: it goes by a script's time stamp, and the rules hash their own code instead.
rerun-triggers: [mtime, params, input, software-env]
rerun-incomplete: true
# The workflow takes its own lock, which does not outlive a killed run.
nolock: true
scheduler: greedy
