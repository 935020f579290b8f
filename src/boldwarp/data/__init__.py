"""What goes into an analysis, and what comes out."""
