"""Periodic meshes, splines and spectra."""
