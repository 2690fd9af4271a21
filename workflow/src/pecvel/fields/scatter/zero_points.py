"""Errors of a distance scale that are not one number: drift with redshift, and sky offsets.

Each is a smooth random function, added to ln d, whose rms size the data decide. Its shapes, of
shape (object, term), give it an rms of 1 if their amplitudes are unit normal.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import xarray as xr
from scipy.sparse import csr_array, diags_array, hstack

from pecvel.catalogs.schema import column
from pecvel.core.checks import Array, Index
from pecvel.core.measured import Measured
from pecvel.fields.radial import knots_between, log_splines
from pecvel.fields.wiener.data import DataModel
from pecvel.fields.wiener.evidence import terms_evidence
from pecvel.fields.wiener.solver import Posterior
from pecvel.indicators.lognormal import LN_PER_MAG

ZERO_POINT_WIDTH = 0.3
"""The prior width of a zero point in ln d: wide, but a survey of one neighbour stays finite."""
USUAL_SIZE = 0.015
"""The mean of an exponential prior on a size. Distance scales are matched to about 0.03 mag."""
ROUGH = 1.0
"""A solver's tolerance that is enough to measure variances."""
_NEAR = 50.0
"""[Mpc/h]. Selection changes with ln s, so a drift is smooth in ln(s + this)."""
_SPLINE_RMS = np.sqrt(151 / 315)
"""Of a sum of cubic B-splines with unit normal coefficients."""
_SIZES = np.linspace(0, 0.3, 1201)
_MOST_MODES = 24


def _radial(at: Array, reach: float, stretch: float = 1.0) -> csr_array:
    """Splines out to `reach` [Mpc/h], each `stretch` times as wide as a selection function's."""
    knots = knots_between(0, np.log1p(max(reach, 1) / _NEAR) / stretch)
    return log_splines(knots, (1 + np.maximum(at, 0) / _NEAR) ** (1 / stretch)) / _SPLINE_RMS


@dataclass(frozen=True)
class Drift:
    """Independent drifts of rms `size` for each of the `surveys`, out to `reach` [Mpc/h]."""

    surveys: int
    reach: float
    size: float

    def shapes(self, at: Array, survey: Index) -> csr_array:
        """For objects of each `survey` at the coordinates `at` [Mpc/h]."""
        one = _radial(at, self.reach).tocoo()
        places = one.row, one.col + one.shape[1] * survey[one.row]
        return csr_array((one.data, places), (len(at), one.shape[1] * self.surveys))

    def templates(self, model: DataModel, catalog: xr.Dataset) -> csr_array:
        """The response of a `model`'s rows to each shape. `catalog` has its `survey_index`."""
        survey, s = catalog["survey_index"].values, column(catalog, "redshift_distance")
        shells = None if model.shells is None else self.shapes(s, survey)
        return model.zero_points(self.shapes(model.at, survey), shells)


def sky_templates(model: DataModel, direction: Array) -> csr_array:
    """The response of a `model`'s rows to a dipole and a quadrupole that change slowly with depth.

    The two have equal variance. Finer patterns hardly move a bulk flow.
    """
    x, y, z = direction.T
    quadrupole = np.sqrt(3) * np.array([x * y, y * z, z * x, (x**2 - y**2) / 2])
    harmonics = np.array([x, y, z, *quadrupole, (3 * z**2 - 1) / 2]) / np.sqrt(2)
    radial = _radial(model.at, model.at.max(), stretch=3)
    return model.zero_points(hstack([diags_array(each) @ radial for each in harmonics], "csr"))


def calibration_templates(model: DataModel, catalog: xr.Dataset) -> Array:
    """The response of a `model`'s rows to one error of each mode of a fitted distance relation."""
    if "mu_calibration" not in catalog:
        return np.empty((len(model.data.values), 0))
    return csr_array(model.zero_points(LN_PER_MAG * catalog["mu_calibration"].values)).toarray()


class Sized(NamedTuple):
    """A random error's rms `size`, its `modes` (row, mode) for a size of 1, and C⁻¹ of them."""

    size: Measured
    modes: Array
    weights: Array


def fit_size(posterior: Posterior, templates: csr_array) -> Sized:
    """The posterior mean and error of the size of an error that the `posterior`'s data leave out.

    The field and the nuisance terms are integrated out. Only the combinations of `templates` that
    stand out most from the noise are used, since each costs a solve. They may be given for the
    first rows alone.
    """
    templates = posterior.data.padded(templates)
    scaled = posterior.data.noise.whiten_sparse(templates)
    strength, mixing = np.linalg.eigh((scaled.T @ scaled).toarray())
    count = np.clip(np.sum(strength * USUAL_SIZE**2 > 0.02), 1, _MOST_MODES)
    modes = templates @ mixing[:, : -count - 1 : -1]
    weights = posterior.solve(modes)
    fisher = modes.T @ weights
    pull, widths = posterior.data.values @ weights, np.outer(_SIZES, np.ones(count))
    # A rough solve can leave a mode slightly less than no information.
    strength, mixing = np.linalg.eigh((fisher + fisher.T) / 2)
    evidence = terms_evidence(np.diag(np.maximum(strength, 0)), pull @ mixing, widths)
    chance = np.exp((log := evidence - _SIZES / USUAL_SIZE) - log.max())
    mean = np.average(_SIZES, weights=chance)
    error = np.sqrt(np.average((_SIZES - mean) ** 2, weights=chance))
    return Sized(Measured(float(mean), float(error)), modes, weights)
