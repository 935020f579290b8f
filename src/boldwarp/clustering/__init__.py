"""Clusters of curves, with alignment."""
