"""One mock survey put through every placement and filter."""

from __future__ import annotations

from typing import TYPE_CHECKING, Self

from pydantic import Field, PositiveFloat, model_validator

from pecvel.core.settings import Model
from pecvel.stages.base import stage

if TYPE_CHECKING:
    import xarray as xr


class Settings(Model):
    """How mock surveys are filtered and scored."""

    radius: int = Field(default=150, ge=80, le=300, multiple_of=10)
    """Scores are kept out to here [Mpc/h]."""
    cell: float = Field(default=4.0, ge=2, le=10)
    """Cell of the filter's finest mesh [Mpc/h]."""
    sigma_v: float = Field(default=250.0, gt=0)
    """Random motion that the filters assume [km/s]."""
    smoothings: tuple[PositiveFloat, ...] = (5.0, 8.0, 12.0, 20.0)
    """Gaussian smoothings at which fields are compared [Mpc/h]."""
    headline: float = 8.0
    """The one of them that the table and the maps use."""

    @model_validator(mode="after")
    def _has_headline(self) -> Self:
        if self.headline not in self.smoothings or len(set(self.smoothings)) < len(self.smoothings):
            raise ValueError("smoothings must differ from each other, and headline be one of them")
        return self


@stage
def run(
    settings: Settings,
    mock: xr.Dataset,
    truth: xr.Dataset,
    power: xr.Dataset,
    *,
    seed: int,
    survey: str = "",
    observer: int = 0,
    realizations: int = 0,
    misinform: bool = False,
) -> xr.Dataset:
    """Moments by (estimator, smoothing, distance), bulk flows, and a slice of each map.

    `realizations` adds coverage, and `misinform` the coupled filter under wrong assumptions.
    """
    from pecvel.core.storage import described
    from pecvel.core.streams import stream
    from pecvel.cosmology.power import Spectrum
    from pecvel.fields.wiener.prior import Prior
    from pecvel.fields.wiener.survey import Survey, survey_depth
    from pecvel.mocks.scoring.contenders import FILTERS, MISINFORMED
    from pecvel.mocks.scoring.scores import Scorer
    from pecvel.mocks.scoring.target import Target
    from pecvel.mocks.truth import galaxy_density

    mock = mock.load()
    spectrum, rate = Spectrum.of(power), float(power["growth_rate"])
    prior = Prior(spectrum, rate, settings.radius + 10, settings.cell, survey_depth(mock))
    observed = Survey(mock, prior, settings.sigma_v, float(mock["true_bias"]))
    target = Target(
        truth, mock["true_observer"].values, settings.radius, sorted(settings.smoothings)
    )
    rng = stream(seed, f"scores {survey} {observer}")
    scores = Scorer(target, settings.headline, realizations, rng).score(
        observed, galaxy_density(truth, mock), FILTERS, MISINFORMED if misinform else {}
    )
    return scores.assign(
        galaxies=described((), mock.sizes["galaxy"], "1", "galaxies in the catalogue"),
        bias=described((), float(mock["true_bias"]), "1", "linear bias of the galaxies"),
    ).assign_attrs(survey=survey)
