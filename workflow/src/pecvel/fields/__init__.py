"""Placements, the Wiener filter, the scatter of distances, and gravity."""
