"""Every quantitative claim of the paper, beside what this run measures."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pydantic import Field

from pecvel.core.settings import Model
from pecvel.stages.base import stage

if TYPE_CHECKING:
    import xarray as xr


class Settings(Model):
    """The list of the paper's claims."""

    galaxies: int = Field(default=400_000, ge=10_000, le=5_000_000)
    """Galaxies in each Monte Carlo test that no figure or table supplies."""


@stage
def run(
    settings: Settings,
    toy: xr.Dataset,
    tables: xr.Dataset,
    fig5: xr.Dataset,
    tracer_density: xr.Dataset,
    fig6: xr.Dataset,
    *slow: xr.Dataset,
    seed: int,
) -> xr.Dataset:
    """`printed`, `measured`, `error` and `verdict` over `claim`, in the paper's order.

    `slow` are the results of the targets `growth_ensemble` and `autoencoder`, if they were run.
    """
    from pecvel.core.streams import stream
    from pecvel.paper.claims import (
        appendices,
        autoencoder,
        distances,
        filters,
        toy_model,
        velocities,
    )
    from pecvel.paper.claims.verdict import claims_dataset

    growth_bias, networks = (
        next((result for result in slow if name in result.dims), None)
        for name in ("strategy", "case")
    )
    return claims_dataset(
        [
            *distances.claims(tables, settings.galaxies, stream(seed, "distance claims")),
            *velocities.claims(tables),
            *toy_model.claims(toy),
            *autoencoder.claims(networks),
            *filters.claims(fig5, tracer_density),
            *velocities.summary_claims(growth_bias),
            *appendices.claims(fig6, settings.galaxies, stream(seed, "appendix claims")),
        ]
    )
