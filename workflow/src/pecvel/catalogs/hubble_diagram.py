"""A catalogue's distance moduli against redshift, and what a uniform expansion leaves of them."""

import numpy as np
import xarray as xr
from matplotlib.figure import Figure

from pecvel.core.style import COLUMN_WIDTH, KMS, binned, cloud, zero_line
from pecvel.core.units import LIGHT
from pecvel.cosmology.distances import comoving_distance
from pecvel.cosmology.parameters import Cosmology
from pecvel.errors import InputError
from pecvel.indicators.lognormal import modulus_from_distance

_LOWEST = 100.0
"""[km/s]. A lower redshift says nothing of the distance."""


def draw(data: xr.Dataset) -> Figure:
    """The line goes through the median residual. It is a guide, and no measurement of H0."""
    shown = (data["cz_cmb"].values > _LOWEST) & np.isfinite(data["mu"].values)
    if not shown.any():
        raise InputError(f"no object has a modulus and a redshift above {_LOWEST:g} km/s")
    cz, mu = data["cz_cmb"].values[shown], data["mu"].values[shown]
    omega_m = data.attrs.get("omega_m", Cosmology().omega_m)
    flow = modulus_from_distance(comoving_distance(cz, omega_m) * (1 + cz / LIGHT))
    flow += np.median(mu - flow)
    figure = Figure(figsize=(1.4 * COLUMN_WIDTH, 4.6))
    top, bottom = figure.subplots(2, sharex=True, height_ratios=(2, 1))
    cloud(top, cz, mu, label=f"{len(cz):,} distances with $cz>{_LOWEST:g}$ {KMS[1:-1]}")
    label = "uniform expansion, through the median"
    top.plot(np.sort(cz), np.sort(flow), color="black", linewidth=0.8, label=label)
    top.set(xscale="log", ylabel=r"distance modulus $\mu$ [mag]")
    top.legend(loc="upper left", markerscale=2)
    cloud(bottom, cz, mu - flow)
    binned(bottom, cz, mu - flow, label="mean")
    zero_line(bottom)
    reach = 1.3 * np.quantile(abs(mu - flow), 0.98) + 0.01
    bottom.set(
        xlabel=rf"$cz_{{\mathrm{{CMB}}}}$ {KMS}", ylabel="residual [mag]", ylim=(-reach, reach)
    )
    bottom.legend(loc="lower left", frameon=True)
    return figure
