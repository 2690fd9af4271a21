"""Velocities and cosmological redshifts of any objects, from a stored map."""
