"""Basins of attraction: where the streamlines of a map's realisations end, and begin."""
