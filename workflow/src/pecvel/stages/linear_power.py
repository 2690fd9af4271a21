"""The linear matter power spectrum today, as the first stage of a simulation."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pecvel.cosmology.parameters import PowerSettings as Settings

if TYPE_CHECKING:
    import xarray as xr


def run(settings: Settings) -> xr.Dataset:
    """`power(k)` and `growth_rate`; from CAMB, also `halofit(k)`."""
    from pecvel.cosmology.linear_power import make_power

    return make_power(settings)
