"""The papers' studies: the only code that sees both a method and the truth."""
