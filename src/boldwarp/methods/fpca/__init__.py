"""`method: fpca`."""
