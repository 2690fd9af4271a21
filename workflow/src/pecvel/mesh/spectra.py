"""Power and cross spectra of fields on a mesh."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from pecvel.mesh.grid import Complex, Grid, Real, to_fourier


def density_modes(grid: Grid, counts: Real) -> Complex:
    """The transform of the density contrast of `counts`, with the cloud's window undone."""
    modes = to_fourier(counts)
    modes /= modes[0, 0, 0].real
    modes /= grid.cloud_window()
    modes[0, 0, 0] = 0
    return modes


class Shells:
    """The modes of `grid` between successive `edges` [h/Mpc]; empty shells are left out.

    `k` is each shell's mean wavenumber, and `modes` its size with k and −k counted apart.
    """

    def __init__(self, grid: Grid, edges: NDArray[np.float64]) -> None:
        self._volume = grid.box**3
        k2 = grid.k_squared()
        self._inside = (k2 > edges[0] ** 2) & (k2 <= edges[-1] ** 2)
        self._k = np.sqrt(k2[self._inside])
        self._weight = np.broadcast_to(grid.multiplicity(), k2.shape)[self._inside]
        self._shell = np.searchsorted(edges[1:-1], self._k)
        sizes = np.bincount(self._shell, self._weight)
        self._filled = sizes > 0
        self.modes = sizes[self._filled]
        self.k = self._mean(self._k)

    def _mean(self, values: Real) -> NDArray[np.float64]:
        return np.bincount(self._shell, self._weight * values)[self._filled] / self.modes

    def average(self, function: Callable[[Real], Real]) -> NDArray[np.float64]:
        """The mean of `function(k)` over each shell's modes: theory, binned like the data."""
        return self._mean(function(self._k))

    def cross_power(self, a: Complex, b: Complex) -> NDArray[np.float64]:
        """The cross spectrum [(Mpc/h)³] of two results of `to_fourier`."""
        return self._volume * self._mean((a[self._inside] * b[self._inside].conj()).real)
