"""The autoencoder beside the linear filters, on boxes that none of them has seen."""

import numpy as np
import xarray as xr

from pecvel.core.measured import with_error
from pecvel.core.settings import Model
from pecvel.core.stamping import stamped
from pecvel.core.storage import described, labels
from pecvel.mesh.dataset import coordinates, grid_of
from pecvel.mesh.grid import Grid, Real, to_fourier
from pecvel.mesh.spectra import Shells
from pecvel.paper.autoencoder.linear import linear_estimates
from pecvel.paper.autoencoder.settings import VIEWS
from pecvel.paper.measures import jackknife

ESTIMATORS = ["autoencoder", "best_linear", "best_linear_velocity", "wiener", "wiener_coupled"]
_BEST, _WIENER = ESTIMATORS.index("best_linear"), ESTIMATORS.index("wiener")
_MEANINGS = {
    "residual": "rms error of V_z",
    "ratio": "rms error over that of the best linear filter",
    "wiener_ratio": "rms error over that of the Wiener filter",
    "slope": "slope of the truth on the estimate",
    "transfer": "slope of the estimate on the truth, by wavenumber",
    "ratio_by_k": "rms error over that of the best linear filter, by wavenumber",
}


@stamped("autoencoder")
def compare(settings: Model, power: xr.Dataset, *files: xr.Dataset) -> xr.Dataset:
    """Each `estimator`'s errors in each `case`, with the learning curves and a slice.

    `files` are, for each case in turn, its training examples, its test examples and its network.
    """
    triples = list(zip(files[::3], files[1::3], files[2::3], strict=True))
    cases = [_case(power, *triple) for triple in triples]
    names = ["{field} {tracers}".format_map(network.attrs) for *_, network in triples]
    result = xr.concat(cases, "case").assign_coords(case=labels("case", names, "field and tracers"))
    training, test, network = triples[0]
    return result.assign_attrs(
        smoothing=network.attrs["smoothing"],
        weights=network.sizes["weight"],
        distance_error=test.attrs["distance_error"],
        training_boxes=training.sizes["example"] // VIEWS,
        test_boxes=test.sizes["example"] // VIEWS,
    )


def _case(
    power: xr.Dataset, training: xr.Dataset, test: xr.Dataset, network: xr.Dataset
) -> xr.Dataset:
    grid, smoothing = grid_of(test), float(network.attrs["smoothing"])
    truth = np.array([grid.smooth(one, smoothing) for one in test["truth"].values])
    found = linear_estimates(training, test, power, network.attrs["tracers"], smoothing)
    found["autoencoder"] = network["estimate"].values
    estimates = np.array([found.get(name, np.full_like(truth, np.nan)) for name in ESTIMATORS])
    watched = (estimates[_BEST] - truth)[: network.attrs["watched"]]
    learning = network["learning"].values / np.sqrt(np.mean(watched**2))
    plane = (estimates - truth)[:, 0, :, 0]
    result = scores(grid, truth, estimates).assign_coords(coordinates(grid, "xz"))
    return result.assign(
        step=network["step"].variable,
        learning=described("step", learning, "1", "ratio during training, on a few test examples"),
        rms=described((), np.sqrt(np.mean(truth**2)), "km/s", "rms of the true V_z"),
        slice_truth=described(("x", "z"), truth[0, :, 0], "km/s", "true V_z in one test example"),
        slice_residual=described(("estimator", "x", "z"), plane, "km/s", "estimate minus truth"),
    )


def scores(grid: Grid, truth: Real, estimates: Real) -> xr.Dataset:
    """Of the `estimates` (estimator, example, x, y, z) of the `truth`, jackknifed over boxes."""
    shells = Shells(grid, 2 * np.pi / grid.box * (0.5 + np.arange(grid.size // 4 + 1)))
    products = np.array(
        [_products(shells, true, estimates[:, example]) for example, true in enumerate(truth)]
    )
    boxes = products.reshape(-1, VIEWS, *products.shape[1:]).mean(axis=1)
    left_out = (boxes.sum(axis=0) - boxes) / (len(boxes) - 1)
    signal, cross, square, miss = np.moveaxis(left_out, 2, 0)
    residual = np.sqrt(miss)
    ratio = residual / residual[:, [_BEST]]
    values = {
        "residual": residual[..., 0],
        "ratio": ratio[..., 0],
        "wiener_ratio": (residual / residual[:, [_WIENER]])[..., 0],
        "slope": (cross / square)[..., 0],
        "transfer": (cross / signal)[..., 1:],
        "ratio_by_k": ratio[..., 1:],
    }
    coords = {
        "estimator": labels("estimator", ESTIMATORS, "estimator"),
        "k": described("k", shells.k, "h/Mpc", "wavenumber"),
    }
    result = xr.Dataset(coords=coords)
    for name, value in values.items():
        dims, units = list(coords)[: value.ndim - 1], "km/s" if name == "residual" else "1"
        result.update(with_error(name, dims, jackknife(value), units, _MEANINGS[name]))
    return result


def _products(shells: Shells, truth: Real, estimates: Real) -> list[list[Real]]:
    """For each estimate, truth², truth × estimate, estimate² and error²: means, then spectra."""
    found = []
    for estimate in estimates:
        meshes = truth, estimate, estimate - truth
        modes = [to_fourier(mesh) for mesh in meshes]
        found.append(
            [
                np.r_[np.mean(meshes[a] * meshes[b]), shells.cross_power(modes[a], modes[b])]
                for a, b in [(0, 0), (0, 1), (1, 1), (2, 2)]
            ]
        )
    return found
