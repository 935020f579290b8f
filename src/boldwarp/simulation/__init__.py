"""Data with known truth, one module per `simulate: {model: ...}`."""
