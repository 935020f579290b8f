"""Bayesian registration with a conditional autoregressive prior on the warps."""
