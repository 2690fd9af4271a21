"""The Gaussian prior on the velocity potential Φ, with v = ∇Φ and δ = −∇²Φ/(H0 f).

The spectrum is split into bands, each on its own periodic mesh four times coarser and several
times wider than the last. A band's correlations die out within its mesh's margin, so no
periodicity is felt, and the widest mesh holds the waves far longer than the survey. Power finer
than a point's finest mesh is left to the noise.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.fft import next_fast_len
from scipy.special import gammainc

from pecvel.core.checks import Array
from pecvel.core.units import HUBBLE
from pecvel.cosmology.frames import axes_rotation
from pecvel.cosmology.linear import LinearTheory
from pecvel.cosmology.power import Spectrum
from pecvel.errors import InputError
from pecvel.mesh.grid import Grid, Real, convolve
from pecvel.mesh.spline import along_axes, centred_grid, refinement, spline_window

LARGEST_MESH = 400
_RATIO = 4
_MARGIN = 20
"""Cells between a level's reach and its periodic image: five cells of the next level."""
_LONGEST_WAVE = 3000.0
"""[Mpc/h]. Longer waves hold a thousandth of the velocity variance."""
_FINEST_CUT, _BAND_CUT = 0.9, 0.4
"""Where a band fades out, in Nyquist frequencies. Coarser bands hold more, so must alias less."""


@dataclass(frozen=True)
class Level:
    """A mesh that serves radii from `near` to `far` [Mpc/h], with waves up to `cut` [h/Mpc]."""

    grid: Grid
    near: float
    far: float
    cut: float

    def passed(self, k: Real) -> Real:
        """The share of the power at `k` that this level and the coarser ones carry."""
        return np.exp(-(np.minimum(k / self.cut, 3) ** 4))


def _levels(radius: float, depth: float, cell: float) -> Iterator[Level]:
    near, far, cut = 0.0, radius, _FINEST_CUT
    while True:
        widest = cell * 64 >= _LONGEST_WAVE and far >= depth
        width = max(2 * far + _MARGIN * cell, _LONGEST_WAVE * widest)
        size = 2 * next_fast_len(int(np.ceil(width / cell / 2)), real=True)
        if size > LARGEST_MESH:
            raise InputError(
                f"a radius of {radius:g} Mpc/h in cells of {cell:g} needs a mesh of {size}³, and "
                f"the limit is {LARGEST_MESH}³; use larger cells or a smaller radius"
            )
        yield Level(centred_grid(size, cell), near, far, cut * np.pi / cell)
        if widest:
            return
        cell, cut = _RATIO * cell, _BAND_CUT
        near, far = far, max(far, min(depth, 30 * cell))


class Prior:
    """Linear theory for the matter `power` today and the `growth_rate` f.

    Cells are `cell` wide within `radius` of the observer, and coarser from there to `depth`, the
    farthest point to be read [all Mpc/h]. The meshes lie along "galactic" or "supergalactic"
    `axes`, on which `rotation` puts a Galactic vector.
    """

    def __init__(
        self,
        power: Spectrum,
        growth_rate: float,
        radius: float,
        cell: float,
        depth: float = 0.0,
        axes: str = "galactic",
    ) -> None:
        self.power, self.growth_rate = power, growth_rate
        self.axes, self.rotation = axes, axes_rotation(axes)
        self.geometry = {"radius": radius, "cell": cell, "depth": depth, "axes": axes}
        self.levels = list(_levels(radius, max(depth, radius), cell))
        self._refine = [
            refinement(coarse.grid, fine.grid) for fine, coarse in pairwise(self.levels)
        ]

    @classmethod
    def of(
        cls,
        theory: LinearTheory,
        radius: float,
        cell: float,
        depth: float = 0.0,
        axes: str = "galactic",
    ) -> Self:
        """That of a linear `theory`."""
        return cls(theory.power, theory.growth_rate, radius, cell, depth, axes)

    @cached_property
    def _spectra(self) -> list[Real]:
        """The eigenvalues of the covariance of each band's spline coefficients."""
        spectra = []
        for level, coarser in zip(self.levels, [*self.levels[1:], None], strict=True):
            grid = level.grid
            k = grid.tabulated_k()[1:]
            band = level.passed(k) - (coarser.passed(k) if coarser else 0)
            table = (HUBBLE * self.growth_rate) ** 2 * self.power(k) * band / k**4 / grid.spacing**3
            table = np.append(0, np.where(band > 1e-12, table, 0)).astype(np.float32)
            spectra.append(table[sum(grid.squared_indices())] / spline_window(grid) ** 2)
        return spectra

    def assemble(self, bands: Sequence[Real]) -> list[Real]:
        """The whole potential on each level: its own band and all coarser ones."""
        meshes = [bands[-1]]
        for band, matrix in zip(bands[-2::-1], self._refine[::-1], strict=True):
            meshes.append(along_axes(meshes[-1], matrix, matrix, matrix))
            meshes[-1] += band
        return meshes[::-1]

    def zeros(self) -> list[Real]:
        """One empty mesh for each level."""
        return [np.zeros((level.grid.size,) * 3, np.float32) for level in self.levels]

    def correlate(self, sources: list[Real]) -> list[Real]:
        """The bands of C·sources, for the adjoint of an operator in `sources`, which are spent."""
        for (fine, coarse), matrix in zip(pairwise(sources), self._refine, strict=True):
            coarse += along_axes(fine, matrix.T, matrix.T, matrix.T)
        pairs = zip(sources, self._spectra, strict=True)
        return [convolve(source, spectrum) for source, spectrum in pairs]

    def draw(self, rng: np.random.Generator) -> list[Real]:
        """The bands of a random potential."""
        noise = (rng.standard_normal((level.grid.size,) * 3, np.float32) for level in self.levels)
        pairs = zip(noise, self._spectra, strict=True)
        return [convolve(white, np.sqrt(spectrum)) for white, spectrum in pairs]

    def velocity_variance(self) -> float:
        """Of one component at a point, from all scales [(km/s)²]."""
        return (HUBBLE * self.growth_rate) ** 2 * self.power.displacement_variance()

    def resolved_variance(self, r: ArrayLike, width: ArrayLike, bias: float = 0.0) -> Array:
        """The variance [(km/s)²] that the meshes give a row at radius `r` [Mpc/h].

        The row averages V, plus H0·bias·δ times the offset, under a Gaussian of standard deviation
        `width` [Mpc/h] along the line of sight.
        """
        k = np.geomspace(1e-4, 2 * self.levels[0].cut, 400)
        widths = np.geomspace(1e-2, 3e3, 80)
        x = (k * widths[:, None]) ** 2
        # ⟨μ² exp(−xμ²)⟩ over the angle to the line of sight.
        angular = np.sqrt(np.pi) / 4 * gammainc(1.5, x) / x**1.5
        density = (HUBBLE * (self.growth_rate + bias * x)) ** 2 * angular * self.power(k)
        r, width = np.broadcast_arrays(np.abs(r), np.maximum(width, widths[0]))
        variance = np.zeros(r.shape)
        for level in self.levels:
            table = np.trapezoid(density * level.passed(k), k) / (2 * np.pi**2)
            here = r >= level.near
            variance[here] = np.interp(np.log(width[here]), np.log(widths), table)
        return variance
