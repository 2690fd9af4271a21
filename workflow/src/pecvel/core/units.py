"""Constants. Lengths are comoving Mpc/h and velocities km/s."""

HUBBLE = 100.0
"""H0 in km/s per Mpc/h."""

LIGHT = 299_792.458
"""c in km/s."""

USUAL_SIGMA_V = 250.0
"""The random velocity [km/s] beyond linear theory that is assumed where none is fitted."""

CRITICAL_DENSITY = 2.77536627e11
"""3 H0² / (8π G) in M☉/h per (Mpc/h)³."""
