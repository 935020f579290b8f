"""Volumes, surfaces and the folders that hold them, in and out."""
