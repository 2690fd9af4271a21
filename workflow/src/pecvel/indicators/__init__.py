"""Distance indicators, their selection, and P(r|d)."""
