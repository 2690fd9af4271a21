"""The figures of a map."""

MAP_VIEWS = {
    "slices": "slice_density",
    "sky": "glon",
    "bulk_flow": "bulk_flow",
    "monopole": "monopole",
    "residuals": "residual",
}
"""Each view, which the module of its name draws, and a variable that it needs."""
