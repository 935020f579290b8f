"""`method: changepoints`."""
