"""The covariance of the velocities that a gravity grid cannot predict.

It is the prior's, conditioned on the density having been measured with the grid's noise. So it
holds shot noise, the hidden Galactic plane and the pull of everything beyond the survey.
"""

from dataclasses import replace

import numpy as np

from pecvel.core.checks import Array
from pecvel.fields.gravity.cell_data import CellData, radial_trend
from pecvel.fields.gravity.grid import Gravity
from pecvel.fields.wiener.data import Data
from pecvel.fields.wiener.noise import Noise, Nuisance
from pecvel.fields.wiener.operators import Sightlines
from pecvel.fields.wiener.prior import Prior
from pecvel.fields.wiener.solver import PROBE_NORM, Posterior
from pecvel.mesh.dataset import AXES

CELL = 11.0
"""[Mpc/h]. What the grid misses on smaller scales is taken as independent for each galaxy."""
_FREE = 30.0
"""The prior width of a free term, in units of what all the galaxies together resolve."""


def _nodes_as_data(gravity: Gravity, prior: Prior) -> Data:
    """For a grid that holds no survey's cells: its density, with the noise that it states."""
    grid = gravity.grid
    stride = np.maximum(np.floor(1.2 * CELL / gravity.spacing), 1).astype(int)
    coarse = grid["information"].coarsen(dict(zip(AXES, stride, strict=True)), boundary="trim")
    information = coarse.mean()
    points = np.stack(np.meshgrid(*(information[x] for x in AXES), indexing="ij"), axis=-1)
    r = np.maximum(np.linalg.norm(points, axis=-1), 1e-3)
    seen = (information.values > 0) & (r < prior.levels[0].far)
    bias = float(grid["galaxy_sigma8"]) / prior.power.sigma(8)
    return Data(
        Sightlines(prior, points[seen] / r[seen, None], r[seen], density=bias),
        np.zeros(seen.sum()),
        Noise(1 / (information.values[seen] * np.prod(stride * gravity.spacing))),
        {"trend": radial_trend(r[seen])},
    )


def _cells_as_data(gravity: Gravity, prior: Prior) -> Data:
    """A survey's own cells, thinned to about one in each cell of the `prior`."""
    cells = CellData.of(gravity.grid).thinned(int(np.ceil(CELL**3 / np.prod(gravity.spacing))))
    return replace(cells, contrast=0 * cells.contrast).data(prior)


class Residuals:
    """Applies the inverse covariance, given the `gravity` grid and a `prior` of cells `CELL`."""

    def __init__(self, gravity: Gravity, prior: Prior) -> None:
        measured = _cells_as_data if "cell_contrast" in gravity.grid else _nodes_as_data
        self._prior, self._cells = prior, measured(gravity, prior)

    def posterior(self, data: Data, free: Array, accuracy: float) -> Posterior:
        """Of the galaxies' `data`, whose rows come first, and of a density that measured nothing.

        The columns of `free` have unknown amplitudes, so C⁻¹ of anything is orthogonal to them.
        `accuracy` is relative to the size that C⁻¹ of a vector would have without correlations.
        """
        free = free[:, free.any(axis=0)]
        terms = Nuisance(free / np.sqrt((1 / data.variance) @ free**2), _FREE**2)
        whole = data.marginalising(free=terms).followed_by(self._cells)
        return Posterior(self._prior, whole, accuracy * PROBE_NORM)


def weigh(posterior: Posterior, vectors: Array) -> Array:
    """C⁻¹ times each column of `vectors`, for the covariance of a `posterior`'s galaxies."""
    return posterior.solve(posterior.data.padded(vectors).toarray())[: len(vectors)]
