"""Tests of whether groups of curves differ in amplitude or in phase."""
