"""One observer's mock survey of the sky."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Literal, Self

from pydantic import Field, model_validator

from pecvel.core.settings import Model
from pecvel.stages.base import stage

if TYPE_CHECKING:
    import xarray as xr


class Settings(Model):
    """A mock survey."""

    galaxies: int = Field(default=10_000, ge=300, le=5_000_000)
    """Galaxies that an average observer sees."""
    indicator: Literal["inverse", "forward", "plane"] = "inverse"
    """The inverse or forward Tully-Fisher relation, or the Fundamental Plane."""
    scatter: float = Field(default=0.43, ge=0.02, le=1)
    """Scatter of the distance moduli [mag]."""
    mag_limit: float = Field(default=11.75, ge=5, le=20)
    """Faintest apparent K magnitude."""
    selection_scale: float | None = Field(default=None, gt=0)
    """If set [Mpc/h], an inverse relation's luminosities give the selection exp(−r/scale)."""
    depth: float = Field(default=185.0, ge=30)
    """Farthest true distance [Mpc/h]: beyond cz_max, and at most half the box."""
    cz_min: float | None = None
    """Lowest redshift [km/s]."""
    cz_max: float | None = Field(default=16_000.0, gt=0)
    """Highest redshift [km/s]."""
    latitude_min: float = Field(default=5.0, ge=0, le=80)
    """Half-width of the hidden Galactic plane [degrees]."""
    declination_max: float = Field(default=90.0, ge=-60, le=90)
    """Northern edge of the survey [degrees]."""
    shallower_half: float = Field(default=0.0, ge=0, le=3)
    """By how much the limit is brighter over half the sky [mag]; no estimator is told."""
    sigma_v: float = Field(default=150.0, ge=0, le=2000)
    """Random motion added to the simulation's [km/s]."""
    bias_exponent: float = Field(default=0.0, ge=-0.5, le=2)
    """α: a particle hosts a galaxy with a chance ∝ (1 + δ)^α."""
    bias_smoothing: float = Field(default=5.0, gt=0)
    """Gaussian smoothing of that δ [Mpc/h]."""
    position: tuple[float, float, float] | None = None
    """The first observer [Mpc/h]; null draws it. The others are spread through the box."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.selection_scale and self.indicator != "inverse":
            raise ValueError("selection_scale needs the inverse indicator")
        if self.cz_max is not None and self.cz_min is not None and self.cz_min >= self.cz_max:
            raise ValueError("cz_min must be below cz_max")
        return self


@stage
def run(
    settings: Settings,
    snapshot: xr.Dataset,
    truth: xr.Dataset,
    *,
    seed: int,
    h: float,
    observer: int,
    survey: str = "",
) -> xr.Dataset:
    """The catalogue, with its truth: `true_selection(radius)`, `true_bias` and `true_observer`.

    Surveys of one `seed` share their observers, and those of different names nothing else.
    """
    import numpy as np

    from pecvel.catalogs.populations import population
    from pecvel.core.storage import described, labels
    from pecvel.core.streams import Keyed, stream
    from pecvel.mocks import observer as mock
    from pecvel.mocks.truth import tracer_bias, tracer_weights

    box, omega_m = float(snapshot.attrs["box"]), float(snapshot.attrs["omega_m"])
    position = mock.observer_position(int(observer), box, Keyed(stream(seed, "observers")))
    if settings.position and not int(observer):
        position = np.array(settings.position) % box
    rng, limit = stream(seed, f"mock {survey} {observer}"), settings.mag_limit
    galaxies = population(settings.indicator, settings.scatter, limit, settings.selection_scale)
    cuts = -math.inf if settings.cz_min is None else settings.cz_min, settings.cz_max or math.inf
    footprint = mock.Footprint(*cuts, settings.latitude_min, settings.declination_max)

    selection, volume = mock.mean_selection(
        galaxies, limit, footprint, settings.depth, omega_m, rng
    )
    weight = tracer_weights(truth, settings.bias_exponent, settings.bias_smoothing)
    chance = np.minimum(weight * mock.hosting_rate(snapshot, settings.galaxies, volume), 1)
    tracers = mock.draw_tracers(snapshot, position, settings.depth, chance, rng)
    catalog = mock.observe(tracers, galaxies, footprint, settings.sigma_v, omega_m, h, rng)
    catalog = mock.shallower_half(catalog, limit - settings.shallower_half)

    bias = described((), tracer_bias(truth, chance), "1", "linear bias of the galaxies")
    bias.attrs.update(exponent=settings.bias_exponent, smoothing=settings.bias_smoothing)
    place = described("component", position, "Mpc/h", "observer's place in the box")
    catalog = catalog.assign(true_selection=selection, true_bias=bias, true_observer=place)
    catalog.attrs["relation"] = "forward" if settings.indicator == "forward" else "inverse"
    return catalog.assign_coords(component=labels("component", "xyz", "axis"))
