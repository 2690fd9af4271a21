"""Surveys of one sky of galaxies, and the ensemble of boxes that holds many such skies."""
