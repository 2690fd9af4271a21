"""A redshift survey's cells as data of the Wiener filter, which must be linear in the flow.

Two steps make them so. Galaxies are moved back from their redshifts by a first estimate of the
flow. And each group is spread over part of the volume from which it collapsed, since linear theory
would turn all of its density into infall. The three constants of these steps are calibrated on mock
galaxies; docs/gravity.md says how.
"""

from dataclasses import dataclass, fields, replace
from typing import NamedTuple, Self

import numpy as np
import xarray as xr

from pecvel.core.checks import Array, Index
from pecvel.core.storage import described
from pecvel.core.units import HUBBLE
from pecvel.cosmology.frames import even_directions, sky_angles
from pecvel.fields.gravity.clustering import Clustering
from pecvel.fields.gravity.counts import Counts
from pecvel.fields.wiener.data import Data
from pecvel.fields.wiener.field import Field
from pecvel.fields.wiener.noise import Noise, Nuisance
from pecvel.fields.wiener.operators import Sightlines
from pecvel.fields.wiener.prior import Prior
from pecvel.fields.wiener.solver import Posterior


class Softening(NamedTuple):
    """How galaxies follow the flow's source.

    Each is blurred by a Gaussian of standard deviation `blur` [Mpc/h], its cell's included, and by
    `spread` times its group's radius at the mean density. `noise` [(Mpc/h)³] is the white power of
    the matter that still drives no flow.
    """

    blur: float = 2.5
    spread: float = 0.4
    noise: float = 300.0


TOLERANCE = 1.0
"""Of the solver, for data with a survey's cells, whose whitened norm is several hundred."""
_MOVING_SMOOTHING = 4.0
"""[Mpc/h]. Finer flows are not single-valued in redshift space, so they move nothing."""
_CLOUD = np.vstack([radius * even_directions(count) for radius, count in ((1.1, 8), (2.1, 12))])
_CLOUD = (_CLOUD - _CLOUD.mean(axis=0)) / _CLOUD.std(axis=0)
"""Points that stand for a Gaussian of unit variance."""
_UNSEEN = 1e4
"""The variance of a cell whose galaxies have redshifts outside the survey's range."""
_MEANINGS = {
    "direction": ("1", "Galactic unit vector toward the cell"),
    "radius": ("Mpc/h", "distance of each of the cell's two nodes"),
    "slope": ("s/km", "response of its contrast to the radial velocity there"),
    "bias": ("1", "response of its contrast to the linear density"),
    "contrast": ("1", "its galaxies over their mean, less 1"),
    "variance": ("1", "noise variance of that contrast"),
}
_SECOND = {"direction": ("component",), "radius": ("cell_node",), "slope": ("cell_node",)}


def radial_trend(r: Array) -> Nuisance:
    """An unknown offset and tilt of the density at distances `r`: the mean density's error."""
    return Nuisance(np.vander(r / r.max(), 2), 0.3)


@dataclass(frozen=True)
class CellData:
    """Each observed cell's N/N̄ − 1 = b δ − ∂(r² n̄ V)/∂r / (H0 r² n̄), read at two nodes."""

    direction: Array
    radius: Array
    slope: Array
    bias: Array
    contrast: Array
    variance: Array

    def variables(self) -> dict[str, xr.Variable]:
        """The stored form, over `cell`."""
        return {
            f"cell_{name}": described(
                ("cell", *_SECOND.get(name, ())), np.float32(getattr(self, name)), *meaning
            )
            for name, meaning in _MEANINGS.items()
        }

    @classmethod
    def of(cls, grid: xr.Dataset) -> Self:
        """That which a gravity grid stores."""
        return cls(*(grid[f"cell_{each.name}"].values.astype(float) for each in fields(cls)))

    def thinned(self, step: int) -> "CellData":
        """One cell in `step`, with the information of all: enough for the errors of long waves."""
        kept = CellData(*(getattr(self, each.name)[::step] for each in fields(self)))
        return replace(kept, variance=kept.variance / step)

    def operator(self, prior: Prior) -> Sightlines:
        """What the cells read of a field of this `prior`."""
        return Sightlines(
            prior,
            self.direction @ prior.rotation.T,
            self.radius.ravel(),
            velocity=self.slope.ravel(),
            density=np.repeat(self.bias / 2, 2),
            start=2 * np.arange(len(self.bias) + 1),
        )

    def data(self, prior: Prior) -> Data:
        """The cells as data on a field of this `prior`."""
        trend = {"trend": radial_trend(self.radius.mean(axis=1))}
        return Data(self.operator(prior), self.contrast, Noise(self.variance), trend)

    def mean(self, prior: Prior, tolerance: float = TOLERANCE) -> Field:
        """The Wiener filter of the cells alone."""
        return Posterior(prior, self.data(prior), tolerance).mean.field


def _contrast(counts: Counts, r: Array, softening: Softening) -> Array:
    """Of each observed cell, with the galaxies at the distances `r` [Mpc/h]."""
    cells, view, seen = counts.cells, counts.view, counts.observed

    def locate(points: Array, otherwise: Index) -> Index:
        # No galaxy comes in from hidden sky, so none may leave into it.
        cell = cells.locate(*sky_angles(points), np.linalg.norm(points, axis=1))
        return np.where((cell >= 0) & seen[cell], cell, otherwise)

    within = (cells.edges[0] <= r) & (r < cells.edges[-1])
    points = (counts.position * (r / np.linalg.norm(counts.position, axis=1))[:, None])[within]
    home = locate(points, counts.cell[within])
    volume = view.volume[home] / view.expected[home]
    companions = (np.bincount(counts.group)[counts.group] - 1)[within]
    collapsed = softening.spread * np.cbrt(3 / (4 * np.pi) * companions * volume)
    own = np.maximum(softening.blur**2 - cells.depth[0] ** 2 / 12, 0)
    width, total = np.sqrt(own + collapsed**2)[:, None], np.zeros(len(cells))
    for offset in _CLOUD:
        total += np.bincount(locate(points + width * offset, home), volume, len(cells))
    return total[seen] / view.volume[seen] / len(_CLOUD) - 1


def cell_data(
    counts: Counts,
    clustering: Clustering,
    dispersion: float,
    softening: Softening,
    flow: Field | None = None,
) -> CellData:
    """The data of `counts`, linearised about a `flow` if one is known.

    The two nodes stand for a cell's depth and the random `dispersion` [Mpc/h] together.
    """
    cells, view, seen = counts.cells, counts.view, counts.observed
    r, dimming = cells.distance[seen], view.dimming[seen]
    bias = clustering.at(r * dimming)
    half = np.minimum(np.sqrt(cells.depth[seen] ** 2 / 12 + dispersion**2), r / 2)
    side = np.array([-1, 1])
    nodes = r[:, None] + half[:, None] * side
    flux = nodes**2 * counts.mean_density(nodes, dimming[:, None])
    slope = -side * flux / (2 * HUBBLE * half * flux.mean(axis=1))[:, None]
    variance = 1 / view.expected[seen] + bias**2 * softening.noise / view.volume[seen]
    rows = CellData(view.direction[seen], nodes, slope, 0 * r, 0 * r, variance)
    s = np.linalg.norm(counts.position, axis=1)
    if flow is None:
        return replace(rows, bias=bias, contrast=_contrast(counts, s, softening))
    flow, size = flow.smoothed(_MOVING_SMOOTHING), np.bincount(counts.group)
    centres = np.transpose([np.bincount(counts.group, x) / size for x in counts.position.T])
    shift = flow.radial_velocity(centres)[counts.group] / HUBBLE
    # The filter then sees only the distortion by what the flow still lacks.
    moved = _contrast(counts, s - shift, softening) + rows.operator(flow.prior).read(flow.meshes)
    inner = r - cells.depth[seen] / 2 + flow.radial_velocity(rows.direction * r[:, None]) / HUBBLE
    variance = np.where(inner < cells.edges[0] - half, _UNSEEN, variance)
    return replace(rows, bias=bias, contrast=moved, variance=variance)
