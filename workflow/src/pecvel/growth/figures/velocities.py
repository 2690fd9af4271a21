"""Observed against predicted velocity."""

import numpy as np
import xarray as xr
from matplotlib.figure import Figure

from pecvel.core.style import BLUE, COLUMN_WIDTH, KMS, points

_BINS = 12


def draw(data: xr.Dataset) -> Figure:
    """The best measured galaxies, and weighted means of all in bins of the prediction."""
    figure = Figure(figsize=(1.2 * COLUMN_WIDTH, 3.8))
    axes = figure.subplots()
    x, y = data["predicted_velocity"].values, data["observed_velocity"].values
    weight = data["observed_velocity_error"].values ** -2.0
    best = np.argsort(-weight)[:1500]
    axes.plot(x[best], y[best], ".", color="0.75", ms=2, label=f"the {len(best):,} best measured")
    bins = np.array_split(np.argsort(x), _BINS)
    means = np.array([np.average([x[b], y[b]], axis=1, weights=weight[b]) for b in bins])
    error = [weight[b].sum() ** -0.5 for b in bins]
    points(
        axes,
        means[:, 0],
        means[:, 1],
        error,
        color=BLUE,
        zorder=3,
        label=f"means of all {len(x):,}",
    )
    reach = 1.2 * np.quantile(abs(x), 0.99)
    fit = rf"$f\sigma_8={float(data['fsigma8']):.3f}\pm{float(data['fsigma8_error']):.3f}$"
    axes.axline((0, 0), slope=1, color="black", linewidth=0.7, label=fit)
    axes.set(xlim=(-reach, reach), ylim=(-2 * reach, 2 * reach))
    axes.set(xlabel=f"predicted velocity {KMS}", ylabel=f"observed, less fitted terms {KMS}")
    figure.legend(loc="outside upper center", ncols=2)
    return figure
