"""Latency maps: when each site responds to each stimulus."""
