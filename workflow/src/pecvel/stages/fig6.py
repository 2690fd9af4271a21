"""The data of Figure 6: Gibbs samples of one galaxy's distance and velocity."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pydantic import Field

from pecvel.core.settings import Model
from pecvel.stages.base import stage

if TYPE_CHECKING:
    import xarray as xr


class Settings(Model):
    """Figure 6: the Gibbs sampler of Appendix E, for one galaxy."""

    distance: float = Field(default=90.0, gt=0)
    """Measured distance d [Mpc/h]."""
    redshift: float = 100.0
    """Redshift coordinate s [Mpc/h]."""
    distance_error: float = Field(default=13.5, gt=0)
    """σ_d = d σ_ln [Mpc/h]."""
    sigma_v: float = Field(default=200.0, gt=0)
    """Dispersion about the flow [km/s]."""
    field_rms: float = Field(default=200.0, gt=0)
    """Rms of the flow, √C0 [km/s]."""
    coherence: float = Field(default=10.0, gt=0)
    """Length of its exponential covariance [Mpc/h]."""
    lognormal: bool = False
    """Use the lognormal likelihood of eq E1, not the Gaussian of section E.2."""
    volume_prior: bool = False
    """Weight distances by r², which Appendix E does not."""
    steps: int = Field(default=100_000, ge=100, le=5_000_000)
    """Samples kept."""
    burn_in: int = Field(default=1000, ge=0, le=5_000_000)
    """Steps discarded first."""


@stage
def run(settings: Settings, *, seed: int) -> xr.Dataset:
    """`r(sample)` and `V(sample)`, their moments, five fields and the exact posterior."""
    from pecvel.core.streams import stream
    from pecvel.fields.gibbs import gibbs_sample
    from pecvel.fields.joint_posterior import LineOfSight
    from pecvel.indicators.prior import UNIFORM
    from pecvel.paper.gibbs_chain import chain_summary

    model = LineOfSight(
        settings.distance,
        settings.redshift,
        settings.distance_error / settings.distance,
        prior=UNIFORM if settings.volume_prior else None,
        **settings.model_dump(include={"sigma_v", "field_rms", "coherence", "lognormal"}),
    )
    chain = gibbs_sample(model, settings.steps, stream(seed, "gibbs"), settings.burn_in)
    return chain_summary(model, chain).assign_attrs(
        distance=settings.distance, redshift=settings.redshift
    )
