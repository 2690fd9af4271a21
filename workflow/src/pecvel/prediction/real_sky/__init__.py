"""The scoreboard on the real sky: how well flow fields predict distances that they never saw."""
