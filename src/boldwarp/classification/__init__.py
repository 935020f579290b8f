"""Classification of spatially indexed curves."""
