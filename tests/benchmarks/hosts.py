"""Supernova hosts of a mock observer, and the three kinds of map that may predict them."""

from pathlib import Path

import numpy as np
from skies import parser

from pecvel.core import storage
from pecvel.fields.gravity.reconstruction import make_gravity
from pecvel.fields.gravity.settings import GravitySettings
from pecvel.reconstruct.mapping import make_joint_map, make_map
from pecvel.reconstruct.settings import MapSettings

KINDS = ("joint", "survey", "distances")
SETTINGS = MapSettings(axes="galactic", realizations=0, folds=0, mv_radii=[])


def options(description):
    found = parser(description)
    found.add_argument("maps", type=Path, help="a folder in which the maps are kept")
    found.add_argument("--kinds", nargs="+", choices=KINDS, default=KINDS)
    return found


def hosts_of(observer, count):
    """About `count` galaxies to K = 12.5, by their light, and about as many at each distance."""
    galaxies = observer["2mpp"]
    r, cz = galaxies.true_distance.values, galaxies.cz_cmb.values
    chance = 10 ** (-0.4 * galaxies.true_absolute_mag.values) / (r + 30) ** 2
    chance *= (cz > 1500) & (cz < 15_000)
    drawn = np.random.default_rng(observer.box_seed).random(len(r))
    return galaxies.isel(galaxy=drawn < count * chance / chance.sum())


def map_of(observer, kind, folder):
    """The path of the observer's default map of this `kind`, or of its gravity "grid"."""
    path = folder / f"{kind}{observer.box_seed}_{observer.survey.observer}.nc"
    if path.exists():
        return path
    distances = observer.distances() if kind in ("joint", "distances") else None
    if kind == "grid":
        made = make_gravity(GravitySettings(), observer.survey, observer.power)
    elif kind == "distances":
        made = make_map(SETTINGS, distances, observer.power, seed=1)
    else:
        grid = storage.read(map_of(observer, "grid", folder))
        made = make_joint_map(SETTINGS, grid, observer.power, distances, seed=1)
    storage.write(made, path)
    return path
