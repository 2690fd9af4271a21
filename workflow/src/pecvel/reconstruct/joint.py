"""A redshift survey's part in a map: its cells as further data, and the amplitude of its flow."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import xarray as xr
from scipy.sparse import csr_array

from pecvel.core.measured import Measured, with_error
from pecvel.core.storage import described
from pecvel.cosmology.linear import LinearTheory
from pecvel.errors import InputError
from pecvel.fields.gravity.cell_data import CellData
from pecvel.fields.scatter.variables import Variables
from pecvel.fields.wiener.data import Data
from pecvel.fields.wiener.field import Field
from pecvel.fields.wiener.noise import Nuisance
from pecvel.fields.wiener.solver import Posterior

_SPREAD = 0.15
"""The prior width of the amplitude for a known bias: the scatter of published values of fσ8."""
_THINNING = 7
_COPIED = ("coverage", "magnitude_limit", "pixel_glon", "pixel_glat")


@dataclass(frozen=True)
class SurveyTerm:
    """A survey's `cells`, its galaxies' `bias`, and the prior `width` of its flow's amplitude.

    The cells fix the flow for the assumed cosmology and the measured bias. Either may be off, so
    the flow that they predict is added again, with a free amplitude that distances can measure.
    """

    cells: CellData
    bias: Measured
    width: float

    @classmethod
    def of(cls, grid: xr.Dataset, theory: LinearTheory) -> Self:
        """That of a gravity grid."""
        if "cell_contrast" not in grid:
            raise InputError(
                "this grid does not hold a redshift survey's cells; give the survey's own table"
            )
        sigma8 = theory.power.sigma(8)
        bias = Measured(*(float(grid[f"galaxy_sigma8{end}"]) / sigma8 for end in ("", "_error")))
        return cls(CellData.of(grid), bias, float(np.hypot(bias.error / bias.value, _SPREAD)))

    @property
    def depth(self) -> float:
        """How far the cells read the field [Mpc/h]."""
        return 1.01 * self.cells.radius.max()

    def coarse(self) -> "SurveyTerm":
        """The same with fewer cells, for errors on coarse meshes. Its values mean nothing."""
        return replace(self, cells=self.cells.thinned(_THINNING))

    def after(self, distances: Data | None, flow: Field) -> Data:
        """Any `distances`, and then the cells, whose own Wiener filter is `flow`."""
        cells = self.cells.data(flow.prior)
        own = cells if distances is None else distances
        template = 0 * own.values if distances is None else own.operator.read(flow.meshes)
        own = own.marginalising(amplitude=Nuisance(template[:, None], self.width))
        own = replace(own, flows={"amplitude": flow})
        return own if distances is None else own.followed_by(cells)

    def variables(self, grid: xr.Dataset, posterior: Posterior) -> Variables:
        """The amplitude and bias, and the survey's galaxies and sky as its `grid` has them."""
        template = csr_array(posterior.data.nuisances["amplitude"].templates).toarray()
        explained = self.width**2 * np.sum(template * posterior.solve(template))
        error = self.width * np.sqrt(1 - explained)
        amplitude = 1 + posterior.mean.nuisances["amplitude"][0], error
        names = [n for n in map(str, grid) if n.startswith("survey_") or n in _COPIED]
        return {
            **with_error("amplitude", (), amplitude, "1", "flow over the survey's own prediction"),
            **with_error("galaxy_bias", (), self.bias, "1", "linear bias of the survey's galaxies"),
            "survey_reach": described((), grid.attrs["reach"], "Mpc/h", "depth of the survey used"),
            **{name: grid[name].variable for name in names},
        }
