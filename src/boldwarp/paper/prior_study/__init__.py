"""`method: prior_study`."""
