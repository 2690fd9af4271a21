"""Lengths are comoving Mpc/h and velocities km/s; one constant joins them."""

HUBBLE = 100.0
"""H0 in km/s per Mpc/h."""
