"""A number predicted from the amplitude and phase of curves."""
