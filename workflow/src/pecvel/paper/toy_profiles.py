"""What Figures 1-3 show: the toy catalogue's measurements beside their exact expectations."""

import numpy as np
import xarray as xr

from pecvel.catalogs.schema import DIMENSION
from pecvel.catalogs.toy import ToyModel, model_of, toy_catalog
from pecvel.core.checks import Array
from pecvel.core.measured import with_error
from pecvel.core.storage import described, labels
from pecvel.fields.binning import bin_centres, regress
from pecvel.fields.expected import expected_bins, expected_curves, expected_regressions
from pecvel.fields.profiles import (
    REGRESSIONS,
    binned_velocities,
    galaxy_coordinates,
    velocity_labels,
)
from pecvel.paper.measures import histogram_density


def located_catalog(model: ToyModel, rng: np.random.Generator, count: int) -> xr.Dataset:
    """A toy catalogue with `position` (coordinate, galaxy) [Mpc/h]: r, s, d_c, r̄ and one r̂."""
    catalog = toy_catalog(model, rng, count)
    position = list(galaxy_coordinates(catalog, model.prior, rng).values())
    catalog["position"] = described(("coordinate", DIMENSION), position, "Mpc/h", "each coordinate")
    return catalog.assign_coords(coordinate=velocity_labels()["coordinate"])


def positions(catalog: xr.Dataset) -> dict[str, Array]:
    """The coordinates [Mpc/h] of a `located_catalog`, by name."""
    return dict(zip(catalog["coordinate"].values.tolist(), catalog["position"].values, strict=True))


def exact_curves(model: ToyModel) -> xr.Dataset:
    """`expected_curves` of a toy model."""
    return expected_curves(model.prior, model.sigma_ln, model.velocity)


def distance_distributions(catalog: xr.Dataset, bin_width: float) -> xr.Dataset:
    """Figure 1: `density` (coordinate, bin) [h/Mpc] of r and d_c, and `exact` along `position`."""
    names, at = ["r", "d"], positions(catalog)
    edges = _edges(max(at[name].max() for name in names), bin_width)
    curves = exact_curves(model_of(catalog)).sel(coordinate=names)
    densities = [histogram_density(at[name], edges) for name in names]
    measured = with_error(
        "density", ("coordinate", "bin"), densities, "h/Mpc", "distribution in the catalogue", 1
    )
    return xr.Dataset(
        measured | {"position": curves["position"], "exact": curves["density"]},
        {"bin": bin_centres("bin", edges)},
        _caption(catalog),
    )


def distance_regressions(catalog: xr.Dataset, points: int) -> xr.Dataset:
    """Figure 2: `slope` and `intercept` [Mpc/h] of each regression over the whole catalogue.

    `position` holds the first `points` galaxies, which are a random subsample.
    """
    at = positions(catalog)
    fits = [regress(at[y], at[x]) for y, x in REGRESSIONS.values()]
    exact = expected_regressions(exact_curves(model_of(catalog))).values()
    dims = ("regression",)
    variables = with_error("slope", dims, [(f.slope, f.error) for f in fits], "1", "fitted slope")
    variables |= {
        "intercept": described(dims, [f.intercept for f in fits], "Mpc/h", "fitted intercept"),
        "exact_slope": described(dims, [f.slope for f in exact], "1", "slope by quadrature"),
    }
    shown = catalog["position"].sel(coordinate=["r", "d", "rbar"]).isel({DIMENSION: slice(points)})
    return xr.Dataset(
        {**variables, "position": shown},
        {"regression": labels("regression", REGRESSIONS, "ordinate on abscissa")},
        _caption(catalog),
    )


def velocity_profiles(catalog: xr.Dataset, bin_width: float) -> xr.Dataset:
    """Figure 3: `binned_velocities`, their `expected` values, and `exact` along `position`."""
    model = model_of(catalog)
    edges, curves = _edges(model.r_max, bin_width), exact_curves(model)
    return (
        binned_velocities(positions(catalog), edges)
        .assign(
            expected=expected_bins(curves, edges)["velocity"],
            position=curves["position"],
            exact=curves["velocity"],
        )
        .assign_attrs(_caption(catalog))
    )


def _edges(far: float, width: float) -> Array:
    return width * np.arange(np.ceil(far / width) + 1)


def _caption(catalog: xr.Dataset) -> dict[str, float]:
    model = model_of(catalog)
    keys = ("centre", "scale", "angle", "r_max", "sigma_ln")
    return {key: getattr(model, key) for key in keys} | {"galaxies": catalog.sizes[DIMENSION]}
