"""`method: cluster`."""
