"""What the report says about a group of latency analyses."""

from boldwarp.methods.latency.findings import describe

__all__ = ["describe"]
