"""`method: outliers`."""
