"""`method: bayes`."""
