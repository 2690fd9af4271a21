"""Wiener filters for a distant observer with Gaussian distance errors (§7, eqs 56-61).

In this geometry the correlations ζ and Ξ depend only on separation, so eq 56 acts mode by
mode: data = T·V + noise gives the estimate T·P/(T²·P + N) × data. The filters see only
tracers placed at their observed distances, never the truth.
"""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np
import xarray as xr

from pecvel.core.settings import Model
from pecvel.core.stamping import stamped
from pecvel.core.units import HUBBLE
from pecvel.cosmology.power import Spectrum
from pecvel.errors import InputError
from pecvel.mesh.dataset import grid_of
from pecvel.mesh.grid import Complex, Grid, Real, to_fourier, to_real
from pecvel.paper.distant.fields import TracerSums, field_dataset

DENSE = 4.0
"""The fewest tracers per cell, on average, for which cell means are used as data."""


class LinearModel:
    """Linear theory of V_z, and of tracers that follow the mass and are placed at d.

    `power` is the linear matter spectrum and `distance_error` σ_d [Mpc/h].
    """

    def __init__(
        self, grid: Grid, power: Spectrum, growth_rate: float, distance_error: float
    ) -> None:
        self.grid, self.distance_error = grid, distance_error
        self._power, self._rate = power, growth_rate
        self._kz2 = grid.wavenumbers()[2] ** 2
        self._velocity_variance = growth_rate**2 * power.displacement_variance()

    @cached_property
    def signal(self) -> Real:
        """The power spectrum of V_z [(km/s)² (Mpc/h)³]."""
        k2 = self.grid.k_squared()
        k2[0, 0, 0] = 1
        matter = self._power(np.sqrt(k2)).astype(np.float32)
        return (HUBBLE * self._rate) ** 2 * matter * self._kz2 / k2**2

    @cached_property
    def blur(self) -> Real:
        """The transform of w(r|d), eq 60: the response of s − r̄(d) to V_z."""
        return np.exp(-0.5 * self._kz2 * self.distance_error**2)

    @cached_property
    def coupling(self) -> Real:
        """The response of s − d: gravity ties r̄ − d, through the density, to V_z itself."""
        return self.blur * (1 + self.distance_error**2 * self.grid.k_squared() / self._rate)

    def noise(self, density: float, centred: bool) -> Real:
        """Shot noise [(km/s)² (Mpc/h)³] of s − d, or if `centred` of s − r̄(d).

        r̄ comes from counts, whose own shot noise adds the term in kz².
        """
        variance = self.distance_error**2
        scatter = variance * (1 + centred * variance * self._kz2) + self._velocity_variance
        return HUBBLE**2 * scatter / density


class ModeFilter(NamedTuple):
    """What a filter takes as its data, and how it believes that they respond to V_z."""

    centred: bool
    response: Callable[[LinearModel], Real]


FILTERS = {
    "wiener": ModeFilter(centred=True, response=lambda model: model.blur),
    "wiener_coupled": ModeFilter(centred=False, response=lambda model: model.coupling),
    "wiener_as_printed": ModeFilter(centred=False, response=lambda model: model.blur),
}


def _gain(response: Real, signal: Real, noise: Real) -> Real:
    """ζ/Ξ of eq 56."""
    return response * signal / (response**2 * signal + noise)


def is_dense(cells: TracerSums) -> bool:
    """Whether there are enough tracers for cell means; if not, data are count-weighted."""
    return bool(cells.count.mean() >= DENSE)


def observed_meshes(cells: TracerSums) -> tuple[Real, Real]:
    """All that a filter reads: the velocity s − d [km/s], and ln n(d) up to a constant."""
    if is_dense(cells):
        # The log of Poisson counts is low by Σw²/2n on average, and Σw² = 8/27 for a cloud.
        return cells.mean_velocity(), np.log(cells.count + 4 / 27)
    mean = cells.count.mean()
    return cells.momentum / mean, cells.count / mean


def _data(cells: TracerSums, distance_error: float, centred: bool) -> Complex:
    """The transform of s − d, or of s − r̄(d) with r̄ − d = σ_d² ∂_z ln n(d) (eq 32's twin)."""
    velocity, log_density = observed_meshes(cells)
    modes = to_fourier(velocity)
    if centred:
        modes -= HUBBLE * distance_error**2 * cells.grid.z_derivative() * to_fourier(log_density)
    return modes


def filtered_velocity(name: str, cells: TracerSums, model: LinearModel, smoothing: float) -> Real:
    """Filter `name`'s estimate of V_z [km/s], smoothed by `smoothing` [Mpc/h].

    `cells` holds the velocities s − d of tracers placed at d.
    """
    density = float(cells.count.mean()) / cells.grid.spacing**3
    centred, response = FILTERS[name]
    gain = _gain(response(model), model.signal, model.noise(density, centred))
    modes = _data(cells, model.distance_error, centred)
    modes *= gain * cells.grid.gaussian(smoothing)
    return to_real(modes)


@stamped("wiener")
def filtered_field(
    settings: Model, observed: xr.Dataset, power: xr.Dataset, *, name: str
) -> xr.Dataset:
    """The field of one of `FILTERS`, from the field `observed_distance` and the linear `power`.

    There are no `settings`: the inputs say all about the prior and the errors.
    """
    if observed.attrs["field"] != "observed_distance":
        raise InputError(f"a filter needs 'observed_distance', not '{observed.attrs['field']}'")
    grid = grid_of(observed)
    smoothing, error = float(observed.attrs["smoothing"]), float(observed.attrs["distance_error"])
    model = LinearModel(grid, Spectrum.of(power), float(power["growth_rate"]), error)
    cells = TracerSums(grid, observed["count"].values, observed["momentum"].values)
    velocity = filtered_velocity(name, cells, model, smoothing)
    return field_dataset(name, grid, velocity, smoothing, error)


def expected_performance(
    name: str, model: LinearModel, densities: Real, smoothing: float
) -> tuple[Real, Real]:
    """Linear theory's rms of a filter's ∂V_z/∂z, and of its error, over the rms of the truth.

    Each has the shape of `densities` [(h/Mpc)³]. The sums run over the modes of the mesh.
    """
    grid, (centred, response) = model.grid, FILTERS[name]
    window = grid.cloud_window() * grid.gaussian(smoothing) * np.abs(grid.z_derivative())
    weight = grid.multiplicity() * window**2
    # Smoothing leaves only a small share of the modes with any weight.
    kept = weight > 1e-12 * weight.max()
    actual = model.blur if centred else model.coupling
    weight, signal, assumed, actual, unit_noise = (
        np.broadcast_to(values, kept.shape)[kept].astype(np.float64)
        for values in (weight, model.signal, response(model), actual, model.noise(1.0, centred))
    )
    variances = []
    for density in densities:
        factor = _gain(assumed, signal, unit_noise / density)
        noise = factor**2 * unit_noise / density
        variances.append([weight @ ((factor * actual - x) ** 2 * signal + noise) for x in (0, 1)])
    estimate, error = np.sqrt(np.transpose(variances) / (weight @ signal))
    return estimate, error
