"""Velocity profiles and regressions measured on a mock line of sight (Figures 2 and 3).

`fields.expected` gives their expectations, with the same labels.
"""

from collections.abc import Mapping

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from pecvel.catalogs.schema import column
from pecvel.core.checks import Array
from pecvel.core.storage import described, labels
from pecvel.core.units import HUBBLE
from pecvel.fields.binning import bin_centres, bin_means
from pecvel.fields.placements import Assumptions
from pecvel.indicators.prior import DistancePrior

#: r, s, d_c, r̄ and r̂.
COORDINATES = ("r", "s", "d", "rbar", "rhat")
#: Each velocity is s minus this coordinate: V, V_obs, V̄ and V̂.
ESTIMATORS = {"true": "r", "observed": "d", "mean": "rbar", "sampled": "rhat"}
#: The regressions of Figure 2, as (y, x).
REGRESSIONS = {
    "r_on_d": ("r", "d"),
    "d_on_r": ("d", "r"),
    "r_on_rbar": ("r", "rbar"),
    "rbar_on_r": ("rbar", "r"),
}
_BINNED = ("coordinate", "estimator", "bin")


def galaxy_coordinates(
    catalog: xr.Dataset, prior: DistancePrior, rng: np.random.Generator
) -> dict[str, Array]:
    """Every one of `COORDINATES` [Mpc/h] for each galaxy of a mock."""
    posterior = Assumptions(prior).posterior(catalog)
    return {
        "r": column(catalog, "true_distance"),
        "s": column(catalog, "redshift_distance"),
        "d": column(catalog, "corrected_distance"),
        "rbar": posterior.mean(),
        "rhat": posterior.sample(rng),
    }


def binned_velocities(coordinates: Mapping[str, Array], edges: ArrayLike) -> xr.Dataset:
    """Each estimator's mean in bins of each of `galaxy_coordinates` (Figure 3).

    Holds `velocity` and `error` (coordinate, estimator, bin) [km/s], and `count` (coordinate, bin).
    """
    velocities = [HUBBLE * (coordinates["s"] - coordinates[name]) for name in ESTIMATORS.values()]
    table = np.array(
        [[bin_means(v, coordinates[name], edges) for v in velocities] for name in COORDINATES]
    )
    mean, error, number = np.moveaxis(table, 2, 0)
    binned = velocity_bins(mean, edges)
    binned["error"] = described(_BINNED, error, "km/s", "standard error of the mean")
    binned["count"] = described(("coordinate", "bin"), number[:, 0], "1", "galaxies in the bin")
    return binned


def velocity_bins(mean: Array, edges: ArrayLike) -> xr.Dataset:
    """A Dataset of `velocity` (coordinate, estimator, bin) [km/s], labelled by bin centre."""
    return xr.Dataset(
        {"velocity": described(_BINNED, mean, "km/s", "mean velocity of the galaxies in the bin")},
        velocity_labels() | {"bin": bin_centres("bin", edges)},
    )


def velocity_labels() -> dict[str, xr.Variable]:
    """The `coordinate` and `estimator` labels of a Dataset of velocities."""
    return {
        "coordinate": labels("coordinate", COORDINATES, "distance at which galaxies are placed"),
        "estimator": labels("estimator", ESTIMATORS, "velocity given to each galaxy"),
    }
