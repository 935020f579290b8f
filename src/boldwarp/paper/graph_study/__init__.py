"""`method: graph_study`."""
