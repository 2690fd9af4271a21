"""Measuring on many observers: errors from the boxes, and a prior for what a box holds."""

from collections.abc import Callable

import numpy as np
import xarray as xr

_LOST = 0.77
"""In units of a box's lowest wavenumber. A cut there loses the velocity variance that a sum over
the box's waves loses, for a spectrum that is flat or rises as k."""


def jackknife(
    statistic: Callable[[xr.Dataset], xr.DataArray], values: xr.Dataset
) -> tuple[xr.DataArray, xr.DataArray]:
    """A `statistic` of the means of `values` over `observer`, and its standard error.

    Observers of one box share its galaxies, so whole boxes are left out in turn, if the coordinate
    `box_seed` along `observer` names several. Otherwise single observers are.
    """
    values = values.assign(count=("observer", np.ones(values.sizes["observer"], np.int8)))
    if "box_seed" in values.coords and len(np.unique(values["box_seed"])) > 1:
        values = values.groupby("box_seed").sum(skipna=False).rename(box_seed="observer")
    values = values.drop_vars(["box_seed", "observer"], errors="ignore")

    def of(sums: xr.Dataset) -> xr.DataArray:
        return statistic(sums.drop_vars("count") / sums["count"])

    total = values.sum("observer", skipna=False)
    variance = of(total - values).var("observer", skipna=False)
    return of(total), (variance * (values.sizes["observer"] - 1)) ** 0.5


def within_box(power: xr.Dataset, box: float) -> xr.Dataset:
    """The linear `power` without the waves that a periodic `box` [Mpc/h] is too small to hold.

    The cut is smooth, since a sharp one would correlate the prior over all distances.
    """
    kept = -np.expm1(-((power["k"].values * box / (2 * np.pi * _LOST)) ** 4))
    return power.assign(power=power["power"].copy(data=power["power"].values * kept))
