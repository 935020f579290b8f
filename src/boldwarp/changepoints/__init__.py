"""Tests for a change in the mean or the covariance of a series."""
