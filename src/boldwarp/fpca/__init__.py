"""Functional principal components: ordinary, separable, on surfaces and elastic."""
