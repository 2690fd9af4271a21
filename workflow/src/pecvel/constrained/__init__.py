"""Simulations of the universe that a map shows: its constraints, moved back and evolved."""
