"""Lengths are comoving Mpc/h and velocities km/s."""

HUBBLE = 100.0
"""H0 in km/s per Mpc/h."""

LIGHT = 299_792.458
"""c in km/s."""

UNMEASURED_FLOW = 1000.0
"""An error [km/s] that leaves a flow unknown: three times the rms of any velocity's component."""

RECOVERED = 0.1
"""The least share of a bulk flow's variance that data must recover to have measured it."""
