"""SRVFs, warps, bases and interpolation."""
