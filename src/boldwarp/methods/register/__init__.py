"""`method: register`."""
