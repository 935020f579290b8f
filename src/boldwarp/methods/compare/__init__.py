"""`method: compare`."""
