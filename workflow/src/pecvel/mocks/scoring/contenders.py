"""Every way of making a velocity map that the scoreboard compares."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import xarray as xr
from numpy.random import Generator
from scipy.ndimage import map_coordinates

from pecvel.core.storage import described
from pecvel.fields.placements import PLACEMENTS, place
from pecvel.fields.wiener.estimators import ESTIMATORS
from pecvel.fields.wiener.sightlines import DensityField
from pecvel.fields.wiener.survey import Survey
from pecvel.mesh.cloud import Slab
from pecvel.mesh.grid import Grid
from pecvel.mocks.scoring.target import Neighbourhood, Reader, blurred


class Contender(NamedTuple):
    """An estimator, what it is `told` beyond the catalogue, and whether that is unknowable."""

    estimator: str
    told: Callable[[Survey, DensityField], Survey] = lambda survey, _: survey
    privileged: bool = False


def _true_selection(stretch: float = 1.0) -> Callable[[Survey, DensityField], Survey]:
    def tell(survey: Survey, _: DensityField) -> Survey:
        table = survey.catalog["true_selection"]
        radii = stretch * table["radius"].values
        return replace(survey, selection=lambda r: np.interp(r, radii, table.values, right=0))

    return tell


def _true_density(survey: Survey, density: DensityField) -> Survey:
    return replace(_true_selection()(survey, density), density=density)


def _bias(factor: float) -> Callable[[Survey, DensityField], Survey]:
    return lambda survey, _: replace(survey, bias=factor * survey.bias)


FILTERS = {
    name: Contender(name, privileged=e.needs_truth)
    for name, e in ESTIMATORS.items()
    if not e.needs_gravity
} | {
    "first-order-coupled": Contender("first-order-coupled", _true_selection(), privileged=True),
    "modified-true-density": Contender("modified", _true_density, privileged=True),
}

MISINFORMED = {
    "coupled, true selection": Contender("coupled", _true_selection()),
    "coupled, selection 25% too deep": Contender("coupled", _true_selection(1.25)),
    "first-order-coupled, selection 25% too deep": Contender(
        "first-order-coupled", _true_selection(1.25)
    ),
    "coupled, bias 30% high": Contender("coupled", _bias(1.3)),
    "coupled, bias 30% low": Contender("coupled", _bias(0.7)),
}
"""The coupled filter's sensitivity to what it is told."""

BINNED = {f"binned-{name}": name for name in PLACEMENTS}
"""Table 2's placements, averaged under the smoothing kernel with no filter."""

CONTENDERS = [*FILTERS, *BINNED]


def privileged() -> xr.Variable:
    """Whether each of `CONTENDERS` uses knowledge that no observer has."""
    flags = [entry.privileged for entry in FILTERS.values()]
    flags += [PLACEMENTS[placement].needs_truth for placement in BINNED.values()]
    return described("estimator", flags, "1", "uses knowledge that no observer has")


def binned(
    placement: str, survey: Survey, around: Neighbourhood, rng: Generator
) -> Callable[[float], Reader]:
    """For any smoothing [Mpc/h], the kernel-weighted mean of the galaxies' radial velocities."""
    assumptions = survey.assumptions(PLACEMENTS[placement].needs_prior)
    velocity, coordinate = place(placement, survey.catalog, assumptions, rng)
    size = around.axes.shape[1]
    cells = around.indices(survey.direction * np.maximum(coordinate, 0)[:, None]).T
    inside = np.all((cells >= 0) & (cells < size - 1), axis=1)
    sums = []
    for weight in (velocity[inside], None):
        slab = Slab(Grid(size, size))
        slab.deposit(cells[inside], weight)
        sums.append(slab.total())

    def smoothed(smoothing: float) -> Reader:
        momentum, count = (blurred(mesh, around.spacing, smoothing) for mesh in sums)
        # Out of every galaxy's reach, both are zero, and so is the field.
        mean = momentum / np.maximum(count, 1e-30)
        return lambda points: map_coordinates(mean, around.indices(points), order=1)

    return smoothed
