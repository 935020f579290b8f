"""Elastic depth, outlying curves, functional box plots and tolerance bands."""
