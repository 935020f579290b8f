"""`method: change_study`."""
