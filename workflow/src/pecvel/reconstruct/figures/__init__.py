"""The figures of a map."""

MAP_VIEWS = ("slices", "sky", "bulk_flow", "monopole", "residuals")
"""Each is drawn by the module of its name."""
