"""The lead of one field over another, with cuts on the judges or with their flaws allowed for.

Usage, in the folder of a scoreboard of the target `real_sky`:
python tests/benchmarks/real_sky.py sample.nc maps/FIELD.nc maps/OTHER.nc
"""

import sys

import numpy as np
import xarray as xr

from pecvel.catalogs.schema import directions
from pecvel.fields.scatter.zero_points import USUAL_SIZE, sky_templates
from pecvel.fields.wiener.data import DataModel
from pecvel.indicators.lognormal import LN_PER_MAG
from pecvel.prediction.real_sky.scores import _Judge, jackknife_error


def leads(sample, field, other, terms):
    """Without a dipole and with one. `terms` (object, term) are fitted too."""
    judge = _Judge(sample)
    judge._terms = {dipole: np.c_[terms, own] for dipole, own in judge._terms.items()}
    gaps = (judge.likelihood(field, d)[0] - judge.likelihood(other, d)[0] for d in (False, True))
    return "".join(f"{gap.sum():8.0f} ± {jackknife_error(gap):<3.0f}" for gap in gaps)


if __name__ == "__main__":
    sample, *fields = map(xr.load_dataset, sys.argv[1:])
    field, other = (one["velocity"].sel(reading="line of sight").values for one in fields)
    sample, s, toward = (
        sample.drop_dims("entry"),
        sample.redshift_distance.values,
        directions(sample),
    )
    none, every = np.empty((len(s), 0)), np.ones(len(s), bool)
    dust = 0.05 * s[:, None] / np.maximum(abs(toward[:, 2:]), 0.1)
    sky = USUAL_SIZE * sky_templates(DataModel(None, s, s, None), toward).toarray()
    cases = {
        "as scored": (every, none),
        "extinction as 1/sin|b|": (every, dust),
        "offsets across the sky": (every, sky),
        "cz > 3000 km/s": (sample.cz_cmb.values > 3000, none),
        "cz < 6000 km/s": (sample.cz_cmb.values < 6000, none),
        "|b| > 20°": (abs(sample.glat.values) > 20, none),
        "errors under 0.2 mag": (sample.sigma_ln.values < 0.2 * LN_PER_MAG, none),
    }
    for name, (rows, terms) in cases.items():
        if rows.sum() >= 500:
            found = leads(sample.isel(galaxy=rows), field[rows], other[rows], terms[rows])
            print(f"{name:25}{rows.sum():7}{found}", flush=True)
