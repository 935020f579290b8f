"""`method: latency_group`."""
