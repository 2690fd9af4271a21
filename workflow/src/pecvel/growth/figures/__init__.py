"""The figures of a growth fit and of its grid. Each is drawn by the module of its name."""

GROWTH_VIEWS = ("velocities", "scan")
FOOTPRINT = "footprint"
