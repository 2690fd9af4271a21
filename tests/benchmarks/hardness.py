"""Whether the galaxy mocks are as hard as the real sky: gravity's amplitude against smoothing.

Run `python tests/benchmarks/hardness.py results/paper`, after `snakemake galaxy_ensemble`. If
PECVEL_DATA is set, Cosmicflows-3 is also fitted against 2MRS, cut to the depth of the mocks.
"""

import argparse
import os
from pathlib import Path

import numpy as np
import xarray as xr

from pecvel.catalogs.reading.catalog import read_catalog
from pecvel.cosmology.linear import LinearTheory
from pecvel.fields.gravity.grid import Gravity
from pecvel.fields.gravity.reconstruction import make_gravity
from pecvel.fields.gravity.settings import GravitySettings
from pecvel.growth.budget import growth_of
from pecvel.growth.sample import Comparisons
from pecvel.growth.settings import GrowthSettings
from pecvel.mocks.skies.ensemble import jackknife, within_box

METHOD, SMOOTHINGS = "redshift-space", [5, 10, 20, 30]
PUBLISHED = ["id", "glon", "glat", "cz_cmb", "mu", "mu_err", "group", "group_cz_cmb"]


def fitted(tables, survey, power):
    """The `amplitude` and `fsigma8` of `METHOD`, over table and smoothing."""
    grid, found = make_gravity(GravitySettings(), survey, power), []
    for table in tables:
        both = Comparisons(table, Gravity(grid), LinearTheory.of(power), GrowthSettings())
        fits = [both[METHOD].fit(METHOD, r).amplitude for r in SMOOTHINGS]
        found.append([[fit.value, growth_of(fit, grid)[0].value, fit.error] for fit in fits])
    values = xr.DataArray(found, dims=["table", "smoothing", "name"])
    coords = {"smoothing": SMOOTHINGS, "name": ["amplitude", "fsigma8", "error"]}
    return values.assign_coords(coords).to_dataset("name")


def rise(values):
    return values.amplitude.sel(smoothing=20, drop=True) / values.amplitude.sel(smoothing=5)


def observer(path, names, power):
    """One observer's fits, of the tables as they would be published: groups are merged anew."""
    survey = xr.load_dataset(path)
    mocks = (xr.load_dataset(path.parents[1] / name / path.name) for name in names)
    tables = [mock[PUBLISHED].drop_attrs(deep=False) for mock in mocks]
    found = fitted(tables, survey, within_box(power, survey.box))
    return found.assign_coords(box_seed=survey.box_seed)


def show(title, value, error):
    print(f"  {title:22}", *(f"{v:.3f} ± {e:.3f}" for v, e in np.broadcast(value, error)), sep="  ")


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("run", type=Path)
    parser.add_argument("--observers", type=int, default=2, help="in each box")
    parser.add_argument("--surveys", nargs="+", default=["galaxy-tf", "galaxy-fp"])
    arguments = parser.parse_args()
    power, names = xr.load_dataset(arguments.run / "linear_power.nc"), arguments.surveys
    folders = sorted(arguments.run.glob("boxes/*/*/galaxy-2mrs"))
    paths = [folder / f"observer{n}.nc" for folder in folders for n in range(arguments.observers)]
    print(
        "smoothings:", *SMOOTHINGS, f"Mpc/h; the true fσ8 is {LinearTheory.of(power).fsigma8:.3f}"
    )
    if "PECVEL_DATA" in os.environ:
        files = ("cf3/CF3_group_catalog.dat", "2mrs/2MRS_group_member_catalog.dat")
        table, survey = (read_catalog(Path(os.environ["PECVEL_DATA"], name)) for name in files)
        near = survey.cz_cmb < xr.open_dataset(paths[0]).cz_max
        real = fitted([table], survey.isel(galaxy=near), power).isel(table=0)
        print(f"Cosmicflows-3: a rise of {float(rise(real)):.3f} from 5 to 20")
        show("amplitude", real.amplitude, real.error)
    mocks = xr.concat([observer(path, names, power) for path in paths], "observer", coords="all")
    for index, name in enumerate(names):
        own = mocks.isel(table=index)
        print(f"{name}: {len(paths)} observers in {len(folders)} boxes")
        show("amplitude", *jackknife(lambda means: means.amplitude, own))
        show("fσ8", *jackknife(lambda means: means.fsigma8, own))
        show("rise from 5 to 20", *jackknife(rise, own))
        print("  each observer's rise:", np.sort(rise(own)).round(2))


if __name__ == "__main__":
    main()
