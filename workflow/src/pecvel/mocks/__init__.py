"""Mock universes, the surveys made of them, and the scoreboards."""
