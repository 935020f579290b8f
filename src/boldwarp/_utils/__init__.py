"""Checks and small tools that every layer uses."""
