"""Posterior samples r̂ of galaxies at one true distance, against eqs D1 and D6 (Appendix D)."""

import numpy as np
import xarray as xr

from pecvel.catalogs.toy import ToyModel
from pecvel.core.checks import Array
from pecvel.core.measured import with_error
from pecvel.core.storage import described, labels
from pecvel.fields.binning import bin_centres
from pecvel.indicators.conditional import true_given_observed
from pecvel.indicators.prior import DistancePrior
from pecvel.indicators.resampling import resampled_as_printed, resampled_expectation, resampled_pdf
from pecvel.paper.measures import central_edges, histogram_density, mean_of

_BINS, _NODES, _SHELLS = 30, 200, 19


def resample(
    r: float, sigma_ln: float, prior: DistancePrior, count: int, rng: np.random.Generator
) -> Array:
    """r̂ [Mpc/h] of `count` galaxies at `r`: each is measured, then drawn from its P(r|d)."""
    return true_given_observed(rng.lognormal(np.log(r), sigma_ln, count), sigma_ln, prior).sample(
        rng
    )


def resampling_trial(
    model: ToyModel, distance: float, galaxies: int, rng: np.random.Generator
) -> xr.Dataset:
    """P(r̂|r) [h/Mpc] at r = `distance`, and ⟨r̂|r⟩ − r [Mpc/h] in shells of `galaxies` each.

    `density` and `shift` are measured. `model_density` and `model_shift` are over `formula`:
    eq D1, eq D6 as printed, and eq D6 with the selection that eq D3 leaves out.
    """
    sigma, prior = model.sigma_ln, model.prior
    sample = resample(distance, sigma, prior, galaxies, rng)
    edges = central_edges(sample, _BINS, tail=0.001)
    r_hat = np.linspace(edges[0], edges[-1], _NODES)
    shells = np.linspace(0, model.r_max, _SHELLS + 2)[1:-1]
    shift = [mean_of(resample(at, sigma, prior, galaxies, rng) - at) for at in shells]
    r = np.linspace(shells[0], shells[-1], _NODES)
    densities = [resampled_pdf(r_hat, distance, sigma, prior)]
    means = [resampled_expectation(lambda x: x, r, sigma, prior)]
    for weight in (model.parent, prior):
        densities.append(resampled_as_printed(distance, sigma, weight).pdf(r_hat))
        means.append(resampled_as_printed(r, sigma, weight).mean())
    histogram = histogram_density(sample, edges)
    return xr.Dataset(
        {
            **with_error("density", ("bin",), histogram, "h/Mpc", "distribution of samples", 0),
            **with_error("shift", ("shell",), shift, "Mpc/h", "mean sample minus true distance"),
            "model_density": described(("formula", "r_hat"), densities, "h/Mpc", "P(r_hat|r)"),
            "model_shift": described(("formula", "r"), means - r, "Mpc/h", "mean of r_hat - r"),
        },
        {
            "formula": labels("formula", ["exact", "printed", "printed_selected"], "formula"),
            "r_hat": described("r_hat", r_hat, "Mpc/h", "sampled distance"),
            "r": described("r", r, "Mpc/h", "true distance"),
            "shell": described("shell", shells, "Mpc/h", "true distance of the simulated galaxies"),
            "bin": bin_centres("bin", edges),
        },
        {"galaxies": galaxies, "true_distance": distance},
    )
