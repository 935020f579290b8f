"""The study file, and what the workflow and the command line do with it."""
