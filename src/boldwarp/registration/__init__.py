"""Elastic registration of curves in the square-root velocity framework."""
