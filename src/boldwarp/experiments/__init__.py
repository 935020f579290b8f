"""The papers' simulation studies: simulate, fit, and score against the truth."""
