"""The real-space density and its linear velocity, Wiener filtered from a redshift survey."""

from dataclasses import replace

import numpy as np
import xarray as xr

from pecvel.core.checks import Array
from pecvel.core.storage import described
from pecvel.core.units import HUBBLE
from pecvel.cosmology.linear import LinearTheory
from pecvel.fields.gravity.clustering import Clustering, measure_clustering
from pecvel.fields.gravity.counts import Counts, count_survey, coverage_verdict
from pecvel.fields.gravity.footprint import coverage_variables
from pecvel.fields.gravity.grid import gravity_dataset
from pecvel.fields.gravity.healpix import SkyMap
from pecvel.fields.wiener.data import Data
from pecvel.fields.wiener.field import Field
from pecvel.fields.wiener.noise import Noise, Nuisance
from pecvel.fields.wiener.operators import Sightlines
from pecvel.fields.wiener.prior import Prior
from pecvel.fields.wiener.solver import Posterior

NONLINEAR_POWER = 300.0
"""White power [(Mpc/h)³] of the matter that drives no linear flow: the halo model's one-halo
term, roughly. It acts as noise, and keeps dense clusters from ruling the map."""
_TOLERANCE = 1.0
"""Of the solver. The whitened counts have a norm of several hundred."""


def radial_trend(r: Array) -> Nuisance:
    """An unknown offset and tilt of the density at distances `r`: the mean density's error."""
    return Nuisance(np.vander(r / r.max(), 2), 0.3)


def redshift_space_data(
    counts: Counts, prior: Prior, clustering: Clustering, dispersion: float
) -> Data:
    """Each observed cell's N/N̄ − 1 = b δ − ∂(r² n̄ V)/∂r / (H0 r² n̄).

    Two nodes stand for the cell's depth and the random `dispersion` [Mpc/h] together.
    """
    cells, view, seen = counts.cells, counts.view, counts.observed
    r, dimming, expected = cells.distance[seen], view.dimming[seen], view.expected[seen]
    b = clustering.at(r * dimming)
    half = np.minimum(np.sqrt(cells.depth[seen] ** 2 / 12 + dispersion**2), r / 2)
    side = np.array([-1, 1])
    nodes = r[:, None] + half[:, None] * side
    flux = nodes**2 * counts.mean_density(nodes, dimming[:, None])
    velocity = -side * flux / (2 * HUBBLE * half * flux.mean(axis=1))[:, None]
    operator = Sightlines(
        prior,
        view.direction[seen],
        nodes.ravel(),
        velocity=velocity.ravel(),
        density=np.repeat(b / 2, 2),
        start=2 * np.arange(len(r) + 1),
    )
    variance = 1 / expected + b**2 * NONLINEAR_POWER / view.volume[seen]
    data = Data(operator, counts.number[seen] / expected - 1, Noise(variance))
    return data.marginalising(trend=radial_trend(r))


def gravity_of(
    survey: xr.Dataset,
    theory: LinearTheory,
    *,
    radius: float,
    cell: float,
    mag_limit: float | None,
    dispersion: float,
    mask: SkyMap | None = None,
    depth: SkyMap | None = None,
) -> xr.Dataset:
    """The `gravity_dataset` of a redshift survey to `radius`, with nodes `cell` apart [Mpc/h].

    `dispersion` [km/s] is the random motion that is left after groups are collapsed. `mask` and
    `depth` are maps of the completeness and the magnitude limit.
    """
    counts = count_survey(survey, theory.omega_m, radius, cell, mag_limit, mask, depth)
    radius, smear = float(counts.cells.edges[-1]), dispersion / HUBBLE
    x = cell * np.arange(-np.ceil(radius / cell), np.ceil(radius / cell) + 1)
    prior = Prior.of(theory, x[-1] + 1e-3, cell, depth=1.1 * radius)

    def solve(sample: Counts) -> tuple[Clustering, Field]:
        found = measure_clustering(sample, theory.power, theory.growth_rate, smear)
        data = redshift_space_data(sample, prior, found, smear)
        return found, Posterior(prior, data, _TOLERANCE).mean.field

    # Luminosities from redshifts follow the flow, which would pass for luminosity bias.
    shift = solve(counts)[1].radial_velocity(counts.position) / HUBBLE
    nearer = np.clip(1 - shift / np.linalg.norm(counts.position, axis=1), 0.5, 2)
    clustering, field = solve(replace(counts, luminosity=counts.luminosity * nearer**2))
    return _stored(counts, clustering, field, x)


def _stored(counts: Counts, clustering: Clustering, field: Field, x: Array) -> xr.Dataset:
    velocity, density = field.on_grid(x)
    bias, sigma8 = clustering.bias, field.prior.power.sigma(8)
    grid = gravity_dataset(
        (x, x, x),
        bias * density,
        velocity,
        _information(counts, clustering, x),
        beta=field.prior.growth_rate / bias,
        galaxy_sigma8=(bias * sigma8, clustering.error * sigma8),
    )
    r, where = counts.cells.radii, "at the faintest limit"
    seen = counts.mean_density(r, 1.0)
    return (
        grid.assign(
            mean_density=described("shell", seen, "(h/Mpc)^3", f"galaxies seen {where}"),
            bias=described("shell", clustering.at(r), "1", "linear bias of those galaxies"),
        )
        .merge(coverage_variables(counts.footprint))
        .assign_coords(shell=described("shell", r, "Mpc/h", "distance"))
        .assign_attrs(reach=counts.cells.edges[-1], from_redshifts=1, galaxies=len(counts.cell))
        .assign_attrs(verdict=coverage_verdict(counts))
    )


def _information(counts: Counts, clustering: Clustering, x: Array) -> Array:
    """1/(noise power of the galaxy density) [(h/Mpc)³] on the cube; 0 where nothing was seen."""
    cells, view = counts.cells, counts.view
    bias = clustering.at(cells.distance * view.dimming)
    signal = view.expected / np.maximum(view.volume, 1e-9) * bias**2
    cube = cells.on_cube(signal / (1 + signal * NONLINEAR_POWER) / clustering.bias**2, x)
    nodes = x[np.argwhere(cube)]
    cube[cube != 0] *= counts.footprint.covers(nodes / np.linalg.norm(nodes, axis=1)[:, None])
    return cube
