"""One folder for each `method:` of a study file."""
