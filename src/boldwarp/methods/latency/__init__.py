"""`method: latency`."""
