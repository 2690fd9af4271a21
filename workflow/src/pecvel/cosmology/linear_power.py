"""The linear matter power spectrum today, from CAMB or from a table."""

from collections.abc import Mapping
from typing import Any

import xarray as xr

from pecvel.core.stamping import stamped
from pecvel.core.storage import described
from pecvel.cosmology.growth import Growth
from pecvel.cosmology.parameters import PowerSettings


@stamped("linear_power")
def make_power(settings: PowerSettings) -> xr.Dataset:
    """`power(k)` and `growth_rate`; from CAMB, also `halofit(k)`."""
    variables = {}
    if settings.power_table is None:
        from pecvel.cosmology.boltzmann import camb_spectra

        linear, halofit = camb_spectra(settings)
        variables["halofit"] = described("k", halofit.power, "(Mpc/h)^3", "halofit matter power")
    else:
        from pecvel.cosmology.table import read_power_table

        linear = read_power_table(settings.power_table, settings.sigma8)
    rate = Growth(settings.omega_m).at(1).rate
    variables["power"] = described("k", linear.power, "(Mpc/h)^3", "linear matter power at z = 0")
    variables["growth_rate"] = described((), rate, "1", "dln D/dln a at z = 0")
    k = described("k", linear.k, "h/Mpc", "wavenumber")
    return xr.Dataset(variables, {"k": k}, {"omega_m": settings.omega_m})


def power_of(cosmology: Mapping[str, Any] | None) -> xr.Dataset:
    """The linear power for these keys of `PowerSettings`."""
    return make_power(PowerSettings.parse(cosmology or {}))
