"""`method: registration_illustrations`."""
