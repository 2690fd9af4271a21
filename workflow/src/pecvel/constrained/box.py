"""A map's prior in a periodic box."""

import numpy as np
from scipy.fft import next_fast_len

from pecvel.core.units import HUBBLE
from pecvel.cosmology.power import Spectrum
from pecvel.errors import InputError
from pecvel.fields.wiener.field import Field
from pecvel.fields.wiener.prior import LARGEST_MESH, Level, Prior
from pecvel.mesh.grid import Real, convolve
from pecvel.mesh.spline import centred_grid, spline_window

_FEWEST_CELLS = 32
_LONGEST = 0.7
"""In units of a box's lowest wavenumber. A sum over its waves lacks the flow of those below."""
_FAINTEST = 1e-3
"""The least share of its power that a blur leaves a wave, which float32 must still resolve."""


class BoxPrior(Prior):
    """The waves of a map's `prior` that a periodic `box` [Mpc/h] holds, all on one mesh.

    The observer is at its centre, and it can be read to within two cells of its faces. Its fields
    are those of ΛCDM under a Gaussian of standard deviation `blur` [Mpc/h].
    """

    def __init__(self, prior: Prior, box: float, blur: float = 0.0) -> None:
        cell, k = prior.levels[0].grid.spacing, prior.power.k
        power = Spectrum(k, prior.power.power * np.maximum(np.exp(-((k * blur) ** 2)), _FAINTEST))
        super().__init__(power, prior.growth_rate, cell, cell, axes=prior.axes)
        size = max(2 * next_fast_len(int(np.ceil(box / cell / 2)), real=True), _FEWEST_CELLS)
        if size > LARGEST_MESH:
            raise InputError(
                f"a box of {box:g} Mpc/h in the map's cells of {cell:g} needs a mesh of {size}³, "
                f"and the limit is {LARGEST_MESH}³; use a smaller box, or a map with larger cells"
            )
        self.grid = centred_grid(size, box / size)
        self.level = Level(self.grid, 0.0, box / 2 - 2 * self.grid.spacing, prior.levels[0].cut)
        self.levels, self._refine = [self.level], []

    def missing_flow(self) -> float:
        """The rms [km/s] of one component of the flow that waves longer than the box would add."""
        k = np.linspace(0, _LONGEST * 2 * np.pi / self.grid.box, 64)
        variance = np.trapezoid(self.power(k), k) / (6 * np.pi**2)
        return HUBBLE * self.growth_rate * float(np.sqrt(variance))

    def whitened(self, field: Field) -> Real:
        """The density of a `field` on the nodes, with each wave divided by its prior rms.

        It is white noise of unit variance, less the power that the mesh does not pass.
        """
        grid, k = self.grid, self.grid.tabulated_k()[1:]
        table = k**2 / (HUBBLE * self.growth_rate) * np.sqrt(grid.spacing**3 / self.power(k))
        transfer = np.append(0, table).astype(np.float32)[sum(grid.squared_indices())]
        return convolve(field.bands[0], transfer * spline_window(grid))
