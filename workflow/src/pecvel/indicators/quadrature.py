"""The one integrator behind every conditional distribution: a weight times a Gaussian kernel."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pecvel.core.checks import Array, Index, Profile, Surface, evaluate, evaluate_weight, finite
from pecvel.errors import InputError
from pecvel.indicators.lattice import integration_nodes

#: A distribution whose rms offset from its kernel's centre exceeds this many widths has no support.
SUPPORT = 9.0
#: How many widths a grid must reach for such an offset to be seen.
REACH = 14.0
_MAX_CELLS = 1_000_000
_BLOCK = 32
_NEGLIGIBLE_LOG = 30.0


class MidpointCells(NamedTuple):
    """Cells of the midpoint rule: n + 1 edges and n midpoints."""

    edges: Array
    midpoints: Array


def linear_cells(low: float, high: float, step: float) -> MidpointCells:
    """Equal cells no wider than `step` that end exactly at both limits."""
    if not low < high:
        raise InputError("no support: the measurements lie far outside the prior's limits")
    count = max(int(np.ceil((high - low) / step)), 16)
    if count > _MAX_CELLS:
        raise InputError(
            f"the smallest scatter is too small for the range of distances: it needs {count} "
            f"cells, and the limit is {_MAX_CELLS}; treat the most precise objects separately"
        )
    edges = np.linspace(low, high, count + 1)
    return MidpointCells(edges, (edges[1:] + edges[:-1]) / 2)


@dataclass(frozen=True)
class Integrand:
    """p(x | y) ∝ weight(x) · coupling(x, y) · N(coordinate(x) − y), over `cells` of x.

    `describe` words a value of y for an error message.
    """

    cells: MidpointCells
    weight: Profile
    coordinate: Profile
    describe: Callable[[float], str]
    coupling: Surface | None = None


class _Block(NamedTuple):
    """Normalised probabilities (node, cell) of a run of nodes, over the cells that matter."""

    nodes: slice
    cells: Index
    probability: Array
    log_norm: Array


class Conditional:
    """One distribution of x per object; every result has the objects' shape and x's units.

    Made by `true_given_observed`, `observed_given_true`, `true_given_redshift` and their like.
    Building it is cheap; each method integrates, and raises `InputError` if there is no support.
    """

    def __init__(self, integrand: Integrand, centre: Array, width: Array) -> None:
        self._integrand, self._centre, self._width = integrand, centre, width
        self._nodes = integration_nodes(centre.ravel(), width.ravel())
        self._x = integrand.cells.midpoints
        self._coordinate = evaluate("the kernel's coordinate", integrand.coordinate, self._x)
        mass = evaluate_weight("weight", integrand.weight, self._x) * np.diff(integrand.cells.edges)
        if not mass.any():
            raise InputError("no support: the prior or selection is zero near every measurement")
        with np.errstate(divide="ignore"):
            self._log_mass = np.log(mass)

    def expectation(self, function: Profile) -> Array:
        """The mean of `function(x)`, such as ⟨V|d⟩ of eq 38."""
        values = evaluate("the function to average", function, self._x)
        return self._per_object(lambda block: block.probability @ values[block.cells])

    def mean(self) -> Array:
        """The mean of x."""
        return self.expectation(lambda x: x)

    def variance(self) -> Array:
        """The variance of x."""
        # A floor far below the cells' own variance keeps the logarithm finite.
        floor = (1e-6 * np.diff(self._integrand.cells.edges).min()) ** 2

        def log_variance(block: _Block) -> Array:
            x = self._x[block.cells]
            offset = x - (block.probability @ x)[:, None]
            return np.log(np.einsum("ij,ij,ij->i", block.probability, offset, offset) + floor)

        # Interpolating the logarithm cannot overshoot to a negative variance.
        return np.exp(self._per_object(log_variance))

    def log_evidence(self) -> Array:
        """The logarithm of the integral over x that normalises the distribution."""
        return self._per_object(lambda block: block.log_norm) - np.log(
            np.sqrt(2 * np.pi) * self._width
        )

    def pdf(self, x: ArrayLike) -> Array:
        """The normalised density at `x`, which broadcasts against the objects."""
        point, integrand = finite("the point of evaluation", x), self._integrand
        offset = (evaluate("coordinate", integrand.coordinate, point) - self._centre) / self._width
        weight = evaluate_weight("weight", integrand.weight, point) * evaluate_weight(
            "joint selection", integrand.coupling, point, self._centre
        )
        log_norm = self._per_object(lambda block: block.log_norm)
        with np.errstate(divide="ignore"):
            return np.exp(np.log(weight) - offset**2 / 2 - log_norm)

    def sample(self, rng: np.random.Generator) -> Array:
        """One random x per object."""
        node = self._nodes.choose(rng)
        order = np.argsort(node)
        node = node[order]
        # Each object keeps its own draw, so a change to one leaves the others' samples alone.
        quantile = rng.random(node.size)[order]
        cell = np.empty(node.size, dtype=np.intp)
        for block in self._blocks():
            run = slice(*np.searchsorted(node, [block.nodes.start, block.nodes.stop]))
            # Each row sums to 1, so row k's cumulative runs from k to k + 1 in the flat sum.
            target = node[run] - block.nodes.start + quantile[run]
            flat = np.searchsorted(np.cumsum(block.probability)[:-1], target, side="right")
            cell[order[run]] = block.cells[flat % block.cells.size]
        edges = self._integrand.cells.edges
        return rng.uniform(edges[cell], edges[cell + 1]).reshape(self._centre.shape)

    def _per_object(self, statistic: Callable[[_Block], Array]) -> Array:
        values = np.empty(self._nodes.centre.size)
        for block in self._blocks():
            values[block.nodes] = statistic(block)
        return self._nodes.interpolate(values).reshape(self._centre.shape)

    def _blocks(self) -> Iterator[_Block]:
        for start in range(0, self._nodes.centre.size, _BLOCK):
            nodes = slice(start, start + _BLOCK)
            centre, width = self._nodes.centre[nodes, None], self._nodes.width[nodes, None]
            cells = self._relevant_cells(centre, width)
            chi2 = ((self._coordinate[cells] - centre) / width) ** 2
            log_weight = self._log_mass[cells] - chi2 / 2
            peak = log_weight.max(axis=1, keepdims=True)
            weight = np.exp(log_weight - peak)
            if coupling := self._integrand.coupling:
                weight *= evaluate_weight("joint selection", coupling, self._x[cells], centre)
            total = weight.sum(axis=1)
            supported = np.einsum("ij,ij->i", weight, chi2) < SUPPORT**2 * total
            if not supported.all():
                raise InputError(
                    f"no support for {self._integrand.describe(centre[~supported][0, 0])}: the "
                    f"prior and selection allow nothing within {SUPPORT:g} standard deviations"
                )
            yield _Block(nodes, cells, weight / total[:, None], np.log(total) + peak[:, 0])

    def _relevant_cells(self, centre: Array, width: Array) -> Index:
        """Cells whose best case over these kernels is not dwarfed by another cell's worst case."""
        if self._integrand.coupling:
            return np.flatnonzero(np.isfinite(self._log_mass))
        below, above = centre.min() - self._coordinate, self._coordinate - centre.max()
        nearest, farthest = np.maximum(np.maximum(below, above), 0), np.minimum(below, above)
        best = self._log_mass - (nearest / width.max()) ** 2 / 2
        worst = self._log_mass - (farthest / width.min()) ** 2 / 2
        return np.flatnonzero(best > worst.max() - _NEGLIGIBLE_LOG)
