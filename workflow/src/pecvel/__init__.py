"""Peculiar-velocity fields: simulate them, observe them and reconstruct them.

read_catalog             read and check a table of galaxies
calibrate                distances from Tully-Fisher or Fundamental Plane observables
reconstruct.reconstruct  a velocity map, with its bulk flow and H0, from distances
predict                  velocities and cosmological redshifts of any objects, from a map
score                    how well maps and other fields predict distances
growth.survey_gravity    the density and predicted flow of a redshift survey
growth.growth            the growth rate fσ8, from distances and that flow
simulate                 a particle-mesh simulation, of a random universe or of a map's
find_halos               the friends-of-friends halos of a snapshot
find_basins              the attractors and repellers of a map, and their basins
basin_probabilities      the chance that any place lies in each of those
plot                     a figure of any result

Each is loaded when it is first used. docs/python.md has an example.
"""

from typing import TYPE_CHECKING

from pecvel.core.sources import lazily

if TYPE_CHECKING:
    from pecvel import growth, plot, reconstruct
    from pecvel.basins.calls import basin_probabilities, find_basins
    from pecvel.catalogs.reading.catalog import read_catalog
    from pecvel.growth.calls import calibrate
    from pecvel.mocks.halos.calls import find_halos
    from pecvel.prediction.calls import predict
    from pecvel.prediction.real_sky.calls import score
    from pecvel.standalone import simulate

__version__ = "0.2.0"
__all__ = [
    "basin_probabilities",
    "calibrate",
    "find_basins",
    "find_halos",
    "growth",
    "plot",
    "predict",
    "read_catalog",
    "reconstruct",
    "score",
    "simulate",
]
__getattr__, __dir__ = lazily(__name__), __all__.copy
