"""`method: surface_study`."""
