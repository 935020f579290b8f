"""Figures, one module per study method. Only this package imports matplotlib."""
