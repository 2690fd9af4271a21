"""The slope of true velocities on those that a mock redshift survey predicts, and what is left.

Run it after `snakemake galaxy_ensemble`. `--softening` tries other constants than the shipped ones;
choose among them only with `--role calibration`.
"""

import numpy as np
import xarray as xr
from skies import observers, parser, table

from pecvel.catalogs.schema import directions
from pecvel.cosmology.linear import LinearTheory
from pecvel.fields.gravity.cell_data import Softening
from pecvel.fields.gravity.grid import Gravity
from pecvel.fields.gravity.reconstruction import gravity_of
from pecvel.fields.gravity.settings import GravitySettings

SMOOTHINGS, GROUP_MASS = (5, 10, 20, 30), 1e13


def moments(observer, survey, softening):
    """Mean products of truth and prediction, at the galaxies within 15 to 120 Mpc/h.

    A uniform flow is taken out of both, since no survey sees all that causes it.
    """
    theory, settings = LinearTheory.of(observer.power), GravitySettings().model_dump()
    gravity = Gravity(gravity_of(survey, theory, softening=softening, **settings))
    near = survey.isel(galaxy=(survey.true_distance > 15) & (survey.true_distance < 120))
    toward, r, grouped = (
        directions(near),
        near.true_distance.values,
        near.true_halo_mass > GROUP_MASS,
    )

    def products(true, smoothing, rows=slice(None)):
        pair = np.c_[true, gravity.radial_velocity(toward, r, smoothing)]
        a, b = (pair - toward @ np.linalg.lstsq(toward, pair)[0])[rows].T
        return [np.mean(a * a), np.mean(a * b), np.mean(b * b)]

    own = near.true_halo_velocity.values
    found = {"unsmoothed": products(own, 0)}
    found |= {"in groups": products(own, 0, grouped), "in the field": products(own, 0, ~grouped)}
    for smoothing in SMOOTHINGS:
        true = np.sum(observer.true_velocity(toward * r[:, None], smoothing) * toward, axis=1)
        found[f"smoothed by {smoothing}"] = products(true, smoothing)
    coords = {"case": list(found), "name": ["true", "cross", "predicted"]}
    values = xr.DataArray(list(found.values()), coords).to_dataset("name")
    return values.assign_coords(box_seed=observer.box_seed)


if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("--survey", default="2mrs")
    options.add_argument("--softening", type=float, nargs=3, default=Softening())
    given = options.parse_args()
    table(
        [moments(one, one[given.survey], Softening(*given.softening)) for one in observers(given)],
        slope=lambda x: x.cross / x.predicted,
        rms_error=lambda x: (x.true - 2 * x.cross + x.predicted) ** 0.5,
    )
