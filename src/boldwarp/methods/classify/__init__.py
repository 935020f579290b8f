"""`method: classify`."""
