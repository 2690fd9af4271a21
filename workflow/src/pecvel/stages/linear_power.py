"""The linear matter power spectrum today."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pecvel.cosmology.parameters import Cosmology
from pecvel.stages.base import stage

if TYPE_CHECKING:
    import xarray as xr


class Settings(Cosmology):
    """Flat ΛCDM; the defaults are Planck 2018."""

    power_table: str | None = None
    """Text file of k [h/Mpc] and linear P(k) [(Mpc/h)³] at z = 0; null runs CAMB."""


@stage
def run(settings: Settings) -> xr.Dataset:
    """`power(k)` and `growth_rate`; from CAMB, also `halofit(k)`."""
    import xarray as xr

    from pecvel.core.storage import described
    from pecvel.cosmology.growth import Growth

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
