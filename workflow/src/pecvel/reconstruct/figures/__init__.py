"""The figures of a map."""

MAP_VIEWS = {
    "slices": "slice_density",
    "clusters": "density",
    "sky": "glon",
    "bulk_flow": "bulk_flow",
    "monopole": "monopole",
    "residuals": "residual",
}
"""Each view, which the module of its name draws, and a variable that it needs."""
DISTANCE_VIEWS = ("sky", "residuals")
"""Those that the map of a redshift survey alone does not have."""
