"""The observers of `snakemake galaxy_ensemble`, as the benchmarks of gravity and maps use them."""

import argparse
from pathlib import Path

import numpy as np
import xarray as xr
from scipy.ndimage import gaussian_filter, map_coordinates

from pecvel.mocks.skies.ensemble import jackknife, within_box

PUBLISHED = ["id", "glon", "glat", "cz_cmb", "mu", "mu_err", "group", "group_cz_cmb"]


class Observer:
    """The surveys of the observer whose 2MRS-like one is at `path`, and the truth around them."""

    def __init__(self, path):
        self.path, self.survey = path, xr.load_dataset(path)
        linear = xr.load_dataset(path.parents[4] / "linear_power.nc")
        self.power, self.box_seed = within_box(linear, self.survey.box), self.survey.box_seed

    def __getitem__(self, name):
        return xr.load_dataset(self.path.parents[1] / f"galaxy-{name}" / self.path.name)

    def distances(self, names=("tf", "fp", "sn")):
        """One table of several surveys, as a compilation would publish it."""
        parts = [self[name] for name in names]
        parts = [
            part[[key for key in PUBLISHED if key in part]].assign(
                survey=("galaxy", [name] * len(part.id))
            )
            for name, part in zip(names, parts, strict=True)
        ]
        blank = {"group": 0, "group_cz_cmb": np.nan}
        return xr.concat(parts, "galaxy", fill_value=blank).drop_attrs(deep=False)

    def true_velocity(self, points, smoothing):
        """Of the matter at `points` (n, 3) from the observer, under a Gaussian [Mpc/h]."""
        truth = xr.load_dataset(self.path.parents[1] / "truth.nc")
        cell = truth.box / truth.sizes["x"]
        # The deposit and the interpolation each add a sixth of a squared cell.
        width = np.sqrt(smoothing**2 / cell**2 - 1 / 3)
        nodes = (points + self.survey.true_observer.values).T / cell
        meshes = (gaussian_filter(mesh, width, mode="wrap") for mesh in truth.velocity.values)
        return np.transpose([map_coordinates(m, nodes, order=1, mode="grid-wrap") for m in meshes])


def parser(description):
    found = argparse.ArgumentParser(description=description)
    found.add_argument("run", type=Path, help="such as results/paper")
    found.add_argument("--role", default="judging", choices=["judging", "calibration"])
    found.add_argument("--observers", type=int, default=2, help="in each box")
    return found


def observers(arguments):
    for folder in sorted(arguments.run.glob(f"boxes/{arguments.role}/*/galaxy-2mrs")):
        for index in range(arguments.observers):
            yield Observer(folder / f"observer{index}.nc")


def table(values, **statistics):
    """Print each statistic of the observers' `values`, with its error from leaving out boxes."""
    values = xr.concat(values, "observer", coords="all")
    for title, statistic in statistics.items():
        value, error = (x.to_series() for x in jackknife(statistic, values))
        print(
            title,
            *(f"  {key}: {value[key]:.3g} ± {error[key]:.2g}" for key in value.index),
            sep="\n",
        )
