"""Distances, frames, growth and the power spectrum."""
