"""When a flow counts as measured, for the fits that store it and the reports that print it."""

UNMEASURED_FLOW = 1000.0
"""An error [km/s] that leaves a flow unknown: three times the rms of any velocity's component."""

RECOVERED = 0.1
"""The least share of a bulk flow's variance that data must recover to have measured it."""
