"""The figure of a prediction."""

PREDICTION_VIEWS = {"corrections": "velocity_err"}
"""Each view, which the module of its name draws, and a variable that it needs."""
