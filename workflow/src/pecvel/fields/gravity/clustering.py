"""The galaxies' bias, from their redshift-space power on linear scales."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.ndimage import map_coordinates
from scipy.optimize import brentq, minimize_scalar

from pecvel.core.checks import Array
from pecvel.cosmology.power import Spectrum
from pecvel.errors import InputError
from pecvel.fields.gravity.counts import Counts
from pecvel.mesh.cloud import Slab
from pecvel.mesh.grid import Complex, Grid, Real, to_fourier, to_real

BAND = (0.02, 0.14)
"""Wavenumbers [h/Mpc]. Longer waves depend on the mean density, and shorter are not linear."""
_MESH, _PADDING = 64, 2.5
_PLAUSIBLE_BIAS = (0.2, 6.0)
_DIMMING_STEP = 0.1
"""In its logarithm. Skies whose limits differ by under 0.2 mag show much the same galaxies."""
_CLUMPY = 1.3
"""The scatter of the bias between mock observers, over that in a Gaussian field."""


class Clustering(NamedTuple):
    """The mean galaxy's linear `bias` against the assumed spectrum, and its `error`.

    `at` gives the bias of the galaxies seen at a distance [Mpc/h] times the sky's dimming: farther
    ones are brighter, and cluster more.
    """

    bias: float
    error: float
    at: Callable[[Array], Array]


class _Mesh:
    """The weighted galaxies less their mean, on a mesh centred on the observer."""

    def __init__(self, counts: Counts) -> None:
        self.grid = Grid(_MESH, _PADDING * counts.cells.edges[-1])
        centres = counts.view.direction * counts.cells.distance[:, None]
        self.weight = counts.weight[counts.cell]
        self.modes = self._modes(counts.position, self.weight)
        self.modes -= self._modes(centres, counts.weight * counts.view.expected)
        self.k = np.sqrt(self.grid.k_squared())
        self.band = (BAND[0] < self.k) & (self.k < BAND[1])

    def _modes(self, points: Array, mass: Array) -> Complex:
        slab = Slab(self.grid)
        slab.deposit(points + self.grid.box / 2, mass)
        return to_fourier(slab.total()) * _MESH**3 / self.grid.cloud_window()

    def band_mean(self, values: Real) -> float:
        """The mean over the modes of the band."""
        count = self.grid.multiplicity() * self.band
        return float(np.sum(values * count) / np.sum(count))


def measure_clustering(
    counts: Counts, power: Spectrum, growth_rate: float, dispersion: float
) -> Clustering:
    """The bias at which Kaiser's monopole, seen through the survey, matches the counts.

    The power is damped by all displacements along the line of sight: the linear flow's, and the
    random `dispersion` [Mpc/h].
    """
    mesh, view, observed = _Mesh(counts), counts.view, counts.observed
    relative = _luminosity_trend(counts, mesh)
    mass = counts.weight * view.expected * relative(counts.cells.distance * view.dimming)
    seen = counts.cells.on_cube(mass / counts.cells.volume, mesh.grid.nodes() - mesh.grid.box / 2)
    window = to_real(abs(to_fourier(seen) * mesh.grid.box**3) ** 2 + 0j)
    # The mean of μ² over the angle, weighted by Kaiser's factor, is near 0.45.
    variance = dispersion**2 + growth_rate**2 * power.displacement_variance()
    linear = power(mesh.k) * np.exp(-0.45 * variance * mesh.k**2)
    model = to_fourier(to_real(linear + 0j) * window).real / mesh.grid.box**3
    model, shot = np.where(mesh.band, model, 1), np.sum(mesh.weight**2)
    measured = mesh.band_mean((abs(mesh.modes) ** 2 - shot) / model)

    def excess(b: float) -> float:
        return b**2 + 2 / 3 * b * growth_rate + growth_rate**2 / 5 - measured

    if not excess(_PLAUSIBLE_BIAS[0]) < 0 < excess(_PLAUSIBLE_BIAS[1]):
        raise InputError(
            "the redshift survey is not clustered as galaxies are (its bias is outside "
            f"{_PLAUSIBLE_BIAS[0]:g} to {_PLAUSIBLE_BIAS[1]:g}); check its columns"
        )
    # Brent's method raises an error unless it converges, which it must within this bracket.
    bias = brentq(excess, *_PLAUSIBLE_BIAS)
    # Gaussian variance: the local power, signal and shot noise, squared and summed over volume.
    size = view.volume[observed]
    signal = (mass[observed] / size) ** 2
    noise = (counts.weight**2 * view.expected)[observed] / size
    local = signal + noise * mesh.band_mean(1 / np.where(mesh.band, linear, 1)) / measured
    volume = (signal @ size) ** 2 / (local**2 @ size)
    modes = volume * (BAND[1] ** 3 - BAND[0] ** 3) / (6 * np.pi**2)
    total = bias + growth_rate / 3
    error = _CLUMPY * total / np.sqrt(2 * modes)
    return Clustering(bias, error, lambda r: total * relative(r) - growth_rate / 3)


def _luminosity_trend(counts: Counts, mesh: _Mesh) -> Callable[[Array], Array]:
    """The clustering amplitude over the mean galaxy's, 1 + c (L̄ − 1), by dimmed distance [Mpc/h].

    c comes from how the density around a galaxy depends on its luminosity L within one shell and
    one depth of sky. Bright and faint galaxies there trace the same structures, so cosmic variance
    cancels.
    """
    kernel = mesh.band * mesh.grid.cloud_window() ** -1
    nodes = (counts.position.T + mesh.grid.box / 2) / mesh.grid.spacing
    around = map_coordinates(to_real(mesh.modes * kernel), nodes, order=1)
    around = around - mesh.weight * np.sum(mesh.band * mesh.grid.multiplicity())
    shell, dimming = counts.cells.shell[counts.cell], counts.view.dimming[counts.cell]
    stratum = np.rint(np.log(dimming) / _DIMMING_STEP) * len(counts.cells.radii) + shell

    # A few redshifts or magnitudes are wrong, and give absurd luminosities.
    luminosity = np.minimum(counts.luminosity, np.quantile(counts.luminosity, 0.998))
    typical, level = _mean_by(stratum, luminosity), _mean_by(stratum, around)
    # A stratum may hold too few galaxies to give a variance.
    variance = _mean_by(shell, (around - level) ** 2) + 1e-6 * around.var()

    def misfit(c: float) -> float:
        ratio = (1 + c * (luminosity - 1)) / np.maximum(1 + c * (typical - 1), 0.1)
        return np.sum((around - level * ratio) ** 2 / variance)

    fit = minimize_scalar(misfit, bounds=(-0.1, 0.6), method="bounded")
    if not fit.success:
        raise InputError(
            "the fit of the redshift survey's luminosity bias did not converge; check its columns"
        )
    dimmed = counts.cells.distance[counts.cell] * dimming
    step = np.digitize(dimmed, counts.cells.edges)
    first = np.unique(step, return_index=True)[1]
    r, mean = (_mean_by(step, values)[first] for values in (dimmed, luminosity))
    return lambda at: np.maximum(1 + fit.x * (np.interp(at, r, mean) - 1), 0.5)


def _mean_by(key: np.ndarray, values: Array) -> Array:
    """For each of `values`, the mean of those with its `key`."""
    index = np.unique(key, return_inverse=True)[1]
    return (np.bincount(index, values) / np.bincount(index))[index]
