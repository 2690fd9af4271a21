"""The covariance of the velocities that a gravity grid cannot predict.

It is the prior's, conditioned on the density having been measured with the grid's noise. So it
holds shot noise, the hidden Galactic plane and the pull of everything beyond the survey.
"""

import numpy as np

from pecvel.fields.gravity.grid import Gravity
from pecvel.fields.gravity.reconstruction import radial_trend
from pecvel.fields.wiener.operators import Operator, Sightlines, Stacked
from pecvel.fields.wiener.prior import Prior
from pecvel.fields.wiener.solver import Data, Nuisance, Posterior
from pecvel.indicators.checks import Array
from pecvel.mesh.dataset import AXES

CELL = 11.0
"""[Mpc/h]. What the grid misses on smaller scales is taken as independent for each galaxy."""
_FREE = 30.0
"""The prior width of a free term, in units of what all the galaxies together resolve."""


class Residuals:
    """Applies the inverse covariance, given the `gravity` grid and a `prior` of cells `CELL`."""

    def __init__(self, gravity: Gravity, prior: Prior) -> None:
        grid, self._prior = gravity.grid, prior
        stride = np.maximum(np.floor(1.2 * CELL / gravity.spacing), 1).astype(int)
        coarse = grid["information"].coarsen(dict(zip(AXES, stride, strict=True)), boundary="trim")
        information = coarse.mean()
        points = np.stack(np.meshgrid(*(information[x] for x in AXES), indexing="ij"), axis=-1)
        r = np.maximum(np.linalg.norm(points, axis=-1), 1e-3)
        seen = (information.values > 0) & (r < prior.levels[0].far)
        bias = float(grid["galaxy_sigma8"]) / prior.power.sigma(8)
        self._density = Sightlines(prior, points[seen] / r[seen, None], r[seen], density=bias)
        self._variance = 1 / (information.values[seen] * np.prod(stride * gravity.spacing))
        self._trend = radial_trend(r[seen])

    def weigh(
        self, rows: Operator, variance: Array, free: Array, vector: Array, accuracy: float
    ) -> Array:
        """C⁻¹ `vector`, for data that read `rows` with independent noise of this `variance`.

        The columns of `free` have unknown amplitudes, so the result is orthogonal to them.
        `accuracy` is relative to the size that the result would have without correlations.
        """
        count, extra = len(vector), len(self._variance)
        free = free / np.sqrt((1 / variance) @ free**2)
        nuisances = {
            "free": Nuisance(np.pad(free, [(0, extra), (0, 0)]), _FREE**2),
            "trend": Nuisance(np.pad(self._trend[0], [(count, 0), (0, 0)]), self._trend.width),
        }
        values, noise = np.pad(vector, (0, extra)), np.append(variance, self._variance)
        data = Data(Stacked(rows, self._density), values, noise, nuisances)
        tolerance = accuracy * float(np.sqrt(vector**2 @ (1 / variance)))
        return Posterior(self._prior, data, tolerance).mean.residual[:count] / variance
