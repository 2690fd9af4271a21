"""A map's data as constraints on the initial field, and their move to where their matter began.

The map takes each datum to read the linear field where the datum lies today. But its matter began
several Mpc/h away, at q = x − v(x)/(H0 f) in the reverse Zel'dovich approximation. The constants
are calibrated on mock galaxies; docs/constrained.md says how.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import sparse

from pecvel.constrained.box import BoxPrior
from pecvel.core.checks import Array, Mask
from pecvel.core.units import HUBBLE
from pecvel.errors import InputError
from pecvel.fields.wiener.data import Data
from pecvel.fields.wiener.field import Field
from pecvel.fields.wiener.noise import Noise, Nuisance
from pecvel.fields.wiener.operators import Mixed, Sightlines
from pecvel.fields.wiener.prior import Prior
from pecvel.fields.wiener.stored import LinearProblem

BOX_FLOW = "box_flow"
"""The nuisance that is the motion of the whole box."""
_SMOOTHING = 6.0
"""[Mpc/h]. Finer flows have crossed, so they do not tell where matter came from."""
_COLLAPSE = 1.5
"""The number of axes along which a typical region has shrunk or grown."""
_EMPTIEST = 0.2
"""The least volume from which a cell's matter is taken to have come, over the cell's own."""
_BLUR = 4.3
"""[Mpc/h]. The Gaussian under which a survey's moved cells show the initial field."""
_CELL_NOISE = 0.25
"""The share of a cell's variance that is noise. The map's is larger, to stand in for that blur."""


@dataclass(frozen=True)
class Constraints:
    """Data whose rows are `matrix` (row, point) times what is read at `points` (point, 3) [Mpc/h].

    That is `slope` times the velocity along `axis`, plus `density` times δ. The rows that are
    `cells` count the galaxies of a redshift survey.
    """

    matrix: sparse.csr_array
    points: Array
    axis: Array
    slope: Array
    density: Array
    values: Array
    noise: Noise
    nuisances: dict[str, Nuisance]
    cells: Mask
    moved: bool = False

    @classmethod
    def of(cls, problem: LinearProblem, reach: float) -> Self:
        """Those rows of a `problem` that read nothing beyond `reach` [Mpc/h]."""
        rays, count = problem.rays, len(problem.rays.radius)
        matrix = problem.matrix @ sparse.csr_array((np.ones(count), np.arange(count), rays.start))
        rows = np.flatnonzero(abs(matrix) @ (np.abs(rays.radius) > reach) == 0)
        if not len(rows):
            raise InputError(f"the map has no data within {reach:.0f} Mpc/h; use a larger box")
        nodes = np.unique(matrix[rows].indices)
        ray = np.searchsorted(rays.start, nodes, side="right") - 1
        terms = {name: Nuisance(t[rows], width) for name, (t, width) in problem.nuisances.items()}
        trend = terms["trend"].templates if "trend" in terms else np.zeros((len(rows), 1))
        return cls(
            matrix[rows][:, nodes],
            rays.direction[ray] * rays.radius[nodes, None].astype(float),
            rays.axis[ray].astype(float),
            rays.slope[nodes].astype(float),
            problem.density[nodes],
            problem.values[rows],
            problem.noise.only(rows),
            terms,
            abs(trend).sum(axis=1) > 0,
        )

    @property
    def blur(self) -> float:
        """The Gaussian [Mpc/h] under which they read the field."""
        return _BLUR if self.moved and self.cells.any() else 0.0

    def _operator(self, prior: Prior, density: Array | float) -> Mixed:
        r = np.maximum(np.linalg.norm(self.points, axis=1), 1e-6)
        # Only a freak displacement could carry a point off the mesh.
        radius = np.minimum(r, 0.999 * prior.levels[-1].far)
        toward = self.points / r[:, None]
        lines = Sightlines(
            prior, toward, radius, velocity=self.slope, density=density, axis=self.axis
        )
        return Mixed(self.matrix, lines)

    @property
    def _uniform(self) -> Array:
        """The response (row, component) of the data to a uniform flow."""
        return self.matrix @ (self.slope[:, None] * self.axis)

    def data(self, prior: BoxPrior) -> Data:
        """As data on the field in a box, which the waves that it lacks move as a whole."""
        # Once known, the flow keeps its place among the terms, and so do all random numbers.
        width = 0.0 if self.moved else prior.missing_flow()
        terms = self.nuisances | {BOX_FLOW: Nuisance(self._uniform, width)}
        return Data(self._operator(prior, self.density), self.values, self.noise, terms)

    def moved_back(self, today: Field, box_flow: Array) -> Self:
        """The constraints on the initial field that will become `today`'s, in a box that moves.

        A cell's excess of galaxies is spread over the volume from which its matter came. Otherwise
        every cluster would weigh more, by the factor by which that volume has shrunk.
        """
        flow = today.smoothed(_SMOOTHING)
        shift = flow.velocity(self.points) / (HUBBLE * flow.prior.growth_rate)
        delta = self.matrix @ flow.density(self.points) / np.maximum(np.diff(self.matrix.indptr), 1)
        ratio = np.maximum(np.maximum(1 + delta / _COLLAPSE, 0) ** _COLLAPSE, _EMPTIEST)
        ratio = np.where(self.cells, ratio, 1)
        distortion = self._operator(flow.prior, 0.0).read(today.meshes)
        variance = self.noise.variance * np.where(self.cells, _CELL_NOISE, 1) / ratio
        return replace(
            self,
            points=self.points - shift,
            values=distortion + (self.values - self._uniform @ box_flow - distortion) / ratio,
            noise=Noise(variance, self.noise.rows, self.noise.correlation),
            moved=True,
        )
