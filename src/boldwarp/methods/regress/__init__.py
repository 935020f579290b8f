"""`method: regress`."""
