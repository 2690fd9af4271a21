"""Catalogues: their schema, reading, groups, preparation and export."""
