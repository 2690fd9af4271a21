"""fσ8 of a distance catalogue against a 2MRS-like survey, whole and with flaws cut into it.

Usage: python tests/benchmarks/footprints.py DISTANCES SURVEY
"""

import sys

import numpy as np
import xarray as xr

from pecvel.catalogs.schema import directions
from pecvel.cosmology.frames import unit_vectors
from pecvel.growth import growth, read, survey_gravity

STRUCTURES = {
    "the Great Attractor": (320, 10),
    "Perseus-Pisces": (140, -22),
    "Shapley": (312, 31),
    "Virgo and Coma": (280, 80),
}


def flawed(survey, rng):
    """Each flaw's name, and the survey with it."""
    toward, mag = directions(survey), survey["mag"].values

    def cap(radius, centre=None):
        axis = rng.normal(size=3) if centre is None else unit_vectors(*centre)
        return toward @ axis > np.cos(np.radians(radius)) * np.linalg.norm(axis)

    def with_strays(count, name, low, high):
        extra = survey.isel(galaxy=rng.choice(len(mag), count)).copy(deep=True)
        extra["glon"][:] = rng.uniform(0, 360, count)
        extra[name][:] = rng.uniform(low, high, count)
        extra["group"][:] = 0
        return xr.concat([survey, extra], "galaxy").drop_vars("id")

    lost = {f"a hole of radius {r}°": cap(r) for r in (5, 10, 20, 30, 40)}
    lost |= {f"a hole of 20° on {name}": cap(20, at) for name, at in STRUCTURES.items()}
    lost["a hole of 25° with a tenth left"] = cap(25) & (rng.random(len(mag)) > 0.1)
    for radius, limit in ((20, 10.75), (35, 11.25), (60, 11.0), (90, 11.5), (90, 11.65)):
        lost[f"a limit of {limit} within {radius}°"] = cap(radius) & (mag > limit)
    lost["a limit from 11.05 to 11.75"] = mag > 11.4 + 0.35 * toward[:, 1]
    lost |= {"b > 0 only": toward[:, 2] < 0, "b < 0 only": toward[:, 2] > 0}
    yield "none", survey
    yield "groups ignored", survey.assign(group=0 * survey.group)
    yield "groups found by pecvel", survey.drop_vars("group")
    yield "1 stray in the plane", with_strays(1, "glat", 0.3, 0.3)
    yield "300 strays in the plane", with_strays(300, "glat", -5, 5)
    yield "300 strays past the limit", with_strays(300, "mag", 11.76, 15)
    yield from ((name, survey.isel(galaxy=~marked)) for name, marked in lost.items())


if __name__ == "__main__":
    catalog, whole = map(read, sys.argv[1:])
    for name, survey in flawed(whole, np.random.default_rng(3)):
        found = growth(catalog, survey_gravity(survey), scan=False)
        print(f"{name:45}{found['fsigma8']:.3f} ± {found['fsigma8_error']:.3f}", flush=True)
