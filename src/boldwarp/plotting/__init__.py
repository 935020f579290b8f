"""The style, and the maps and curves that every method draws."""
