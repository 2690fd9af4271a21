"""Peculiar-velocity fields: simulate them, observe them and reconstruct them."""

__version__ = "0.1.0"
