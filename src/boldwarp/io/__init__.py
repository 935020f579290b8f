"""Files in and out: the data that users bring, and the results that they get."""
