"""What one mock observer measures with the usual commands, beside the truth."""

import logging
from collections.abc import Callable
from typing import Any

import numpy as np
import xarray as xr

from pecvel.catalogs.export import published_columns
from pecvel.catalogs.reading.catalog import read_catalog
from pecvel.core.measured import Measured, stored, with_error
from pecvel.core.stamping import stamped
from pecvel.core.storage import described, labels
from pecvel.cosmology.linear import LinearTheory
from pecvel.errors import InputError
from pecvel.fields.gravity.reconstruction import make_gravity
from pecvel.fields.gravity.settings import GravitySettings
from pecvel.fields.scatter.variables import Variables
from pecvel.growth.alone.measurement import measure_alone
from pecvel.growth.alone.settings import AloneSettings
from pecvel.growth.measurement import measure_growth
from pecvel.growth.settings import GrowthSettings
from pecvel.mesh.dataset import AXES, grid_of
from pecvel.mocks.forecast.settings import FlowSpheres
from pecvel.mocks.scoring.target import Neighbourhood
from pecvel.mocks.skies.ensemble import within_box
from pecvel.reconstruct.mapping import make_map
from pecvel.reconstruct.settings import MapSettings

ROUTES = ("alone", "gravity")
_COARSE = {"axes": "galactic", "radius": 150, "cell": 10, "realizations": 20}
"""A map that is fine enough for its bulk flows."""


@stamped("gravity")
def mock_gravity(settings: GravitySettings, survey: xr.Dataset, power: xr.Dataset) -> xr.Dataset:
    """The gravity grid of a mock redshift `survey`, for the waves that its box holds."""
    return make_gravity(settings, survey, within_box(power, survey.attrs["box"]))


def _growth(measure: Callable[..., xr.Dataset], *arguments: object) -> Measured:
    """A survey that is too small for one fit must not lose the forecast of the others."""
    try:
        return stored(measure(*arguments), "fsigma8")
    except InputError as error:
        logging.getLogger(__name__).warning("no growth rate: %s", error)
        return Measured(np.nan, np.nan)


def _flows(made: xr.Dataset, truth: xr.Dataset, observer: np.ndarray) -> Variables:
    """Those of a map that is cut to some radii. Their errors include the calibration's."""
    radii, dims = made["radius"].values, ("radius", "component")
    around = Neighbourhood(grid_of(truth), observer, radii.max())
    true = around.sphere_means([around.cut(mesh) for mesh in truth["velocity"].values], radii)
    covariance = (made["bulk_flow_covariance"] + made["bulk_flow_systematic"]).values
    pairs = made["bulk_flow"].values, np.sqrt(np.einsum("rpp->rp", covariance))
    return {
        **with_error("bulk_flow", dims, pairs, "km/s", "mean velocity in a sphere", axis=0),
        "true_bulk_flow": described(dims, true, "km/s", "that of the matter"),
        "radius": made["radius"].variable,
        "component": labels("component", AXES, "Galactic axis"),
    }


@stamped("forecast_observer")
def measure_observer(
    settings: FlowSpheres,
    mock: xr.Dataset,
    truth: xr.Dataset,
    power: xr.Dataset,
    grid: xr.Dataset | None = None,
    *,
    seed: int,
    survey: str,
    alone: dict[str, Any],
    growth: dict[str, Any],
) -> xr.Dataset:
    """`fsigma8(route)` and `bulk_flow(radius, component)`, each with its error and its truth.

    `alone` and `growth` are the settings of the two growth fits. The second needs a `grid`.
    """
    table, boxed = read_catalog(published_columns(mock)), within_box(power, truth.attrs["box"])
    fixed = {"relation": mock.attrs["relation"], "scan": False}
    found = [_growth(measure_alone, AloneSettings.parse(alone | fixed), table, boxed)]
    if grid is None:
        found.append(Measured(np.nan, np.nan))
    else:
        against = GrowthSettings.parse(growth | fixed)
        found.append(_growth(measure_growth, against, table, grid, boxed))
    coarse = MapSettings.parse(
        _COARSE | {"relation": fixed["relation"], "folds": 0, "mv_radii": []}
    )
    made = make_map(coarse, table, boxed, seed=seed).sel(radius=sorted(set(settings.radii)))
    variables = {
        **with_error("fsigma8", ["route"], found, "1", "growth rate times the linear sigma8"),
        "route": labels("route", ROUTES, "from velocities alone, or against gravity"),
        "true_fsigma8": described((), LinearTheory.of(power).fsigma8, "1", "that of the mocks"),
        **_flows(made, truth, mock["true_observer"].values),
        "objects": described((), mock.sizes["galaxy"], "1", "objects with a distance"),
        "depth": described((), float(mock["cz_cmb"].max()), "km/s", "their highest redshift"),
    }
    known = {"survey": survey, "box_seed": mock.attrs.get("box_seed", seed)}
    return xr.Dataset(variables, attrs=known)
