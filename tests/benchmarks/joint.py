"""The default joint map beside its two halves, on mock observers: its error and its coverage.

Run it after `snakemake galaxy_ensemble`. Each map's three components are compared with the true
velocity, both smoothed by 5 Mpc/h, at the map's nodes within 100 Mpc/h.
"""

import numpy as np
import xarray as xr
from scipy.stats import norm, t
from skies import observers, parser, table

from pecvel.fields.gravity.reconstruction import make_gravity
from pecvel.fields.gravity.settings import GravitySettings
from pecvel.reconstruct.mapping import make_joint_map, make_map
from pecvel.reconstruct.settings import MapSettings

RADIUS = 100


def scores(observer, realizations):
    settings = MapSettings(axes="galactic", realizations=realizations, folds=0, mv_radii=[])
    power, distances = observer.power, observer.distances()
    gravity = make_gravity(GravitySettings(), observer.survey, power)
    maps = {
        "distances": make_map(settings, distances, power, seed=1),
        "survey": make_joint_map(settings, gravity, power, seed=1),
        "joint": make_joint_map(settings, gravity, power, distances, seed=1),
    }
    points = np.stack(np.meshgrid(*[maps["joint"].x] * 3, indexing="ij"), axis=-1)
    inside = np.linalg.norm(points, axis=-1) < RADIUS
    true = observer.true_velocity(points[inside], settings.smoothing).T
    # An error from a few draws is itself uncertain, which Student's t allows for.
    interval, found = t.ppf(norm.cdf(1), realizations), []
    for made in maps.values():
        velocity, error = (made[name].values[:, inside] for name in ("velocity", "velocity_error"))
        miss = velocity - true
        found.append(
            [np.mean(miss**2), np.mean(abs(miss) < interval * error), made.get("amplitude", np.nan)]
        )
    coords = {"map": list(maps), "name": ["square", "covered", "amplitude"]}
    values = xr.DataArray(np.array(found, float), coords).to_dataset("name")
    return values.assign_coords(box_seed=observer.box_seed)


if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("--realizations", type=int, default=4)
    given = options.parse_args()
    table(
        [scores(one, given.realizations) for one in observers(given)],
        rms_error=lambda x: x.square**0.5,
        over_distances=lambda x: (x.square / x.square.sel(map="distances", drop=True)) ** 0.5,
        coverage=lambda x: x.covered,
        amplitude=lambda x: x.amplitude,
    )
