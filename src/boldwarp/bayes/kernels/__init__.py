"""The compiled parts of Bayesian registration. `state.py` says what their arrays hold."""
