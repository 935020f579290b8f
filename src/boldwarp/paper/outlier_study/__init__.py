"""`method: outlier_study`."""
