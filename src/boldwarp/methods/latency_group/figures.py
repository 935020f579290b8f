"""Figures of the `latency_group` method."""

from boldwarp.methods.latency.figures import plots

__all__ = ["plots"]
