"""Lengths are comoving Mpc/h and velocities km/s."""

HUBBLE = 100.0
"""H0 in km/s per Mpc/h."""

LIGHT = 299_792.458
"""c in km/s."""
