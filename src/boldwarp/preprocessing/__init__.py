"""From a dataset as read to a dataset ready for analysis."""
