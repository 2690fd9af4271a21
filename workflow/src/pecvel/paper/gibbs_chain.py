"""What Figure 6 shows: one galaxy's Gibbs chain beside its exact posterior."""

import numpy as np
import xarray as xr

from pecvel.core.checks import Array
from pecvel.core.measured import Measured, with_error
from pecvel.core.storage import described
from pecvel.fields.chains import effective_sample_size
from pecvel.fields.gibbs import Chain
from pecvel.fields.joint_posterior import LineOfSight, exact_posterior

_BINS = 40
_UNITS = {"r": "Mpc/h", "V": "km/s"}


def chain_mean(series: Array) -> Measured:
    """The mean of a correlated series, with the error of its effective sample size."""
    if np.ptp(series) == 0:
        return Measured(float(series[0]), 0.0)
    return Measured(
        float(series.mean()), float(series.std() / effective_sample_size(series) ** 0.5)
    )


def chain_summary(model: LineOfSight, chain: Chain) -> xr.Dataset:
    """`r` [Mpc/h] and `V` [km/s] over `sample`, their moments, and the exact posterior's."""
    exact = exact_posterior(model)
    mean, covariance = exact.moments()
    spread = np.sqrt(np.diag(covariance))
    series = {"r": chain.r[:, 0], "V": chain.velocity[:, 0]}
    variables = {
        "field": described(("realisation", "grid"), chain.fields, "km/s", "constrained flow"),
        "field_step": described("realisation", chain.field_steps, "1", "sample that it belongs to"),
        "exact_density": described(("r_node", "V_node"), exact.density, "h/Mpc s/km", "P(r, V)"),
        "exact_correlation": described((), covariance[0, 1] / spread.prod(), "1", "of r and V"),
        **with_error("correlation", (), _correlation(*series.values()), "1", "of sampled r and V"),
    }
    coords = {"grid": described("grid", chain.grid, "Mpc/h", "distance along the line of sight")}
    for k, (name, units) in enumerate(_UNITS.items()):
        node, marginal = (exact.r, exact.velocity)[k], exact.marginals()[k]
        coords[f"{name}_node"] = described(f"{name}_node", node, units, f"grid of {name}")
        variables |= _marginal(name, series[name]) | {
            f"{name}_exact": described(f"{name}_node", marginal, f"1/({units})", f"P({name})"),
            f"{name}_exact_mean": described((), mean[k], units, f"exact mean of {name}"),
            f"{name}_exact_sd": described((), spread[k], units, f"exact scatter of {name}"),
        }
    return xr.Dataset(variables, coords)


def _marginal(name: str, series: Array) -> dict[str, xr.Variable]:
    units, bins = _UNITS[name], f"{name}_bin"
    variance = chain_mean((series - series.mean()) ** 2)
    spread = (series.std(), variance.error / (2 * series.std()))
    edges = np.histogram_bin_edges(series, _BINS)
    inside = np.digitize(series, edges[1:-1])
    density = [chain_mean((inside == k) / (edges[1] - edges[0])) for k in range(_BINS)]
    return {
        name: described("sample", series, units, f"sampled {name} of the galaxy"),
        bins: described(bins, (edges[1:] + edges[:-1]) / 2, units, "bin centre"),
        f"{name}_ess": described((), effective_sample_size(series), "1", "effective sample size"),
        **with_error(f"{name}_mean", (), chain_mean(series), units, f"mean of {name}"),
        **with_error(f"{name}_sd", (), spread, units, f"standard deviation of {name}"),
        **with_error(f"{name}_density", (bins,), density, f"1/({units})", f"histogram of {name}"),
    }


def _correlation(first: Array, second: Array) -> Measured:
    x, y = ((series - series.mean()) / series.std() for series in (first, second))
    value = float(np.mean(x * y))
    # Each step's influence on the coefficient, which includes its share of the two variances.
    return Measured(value, chain_mean(x * y - value * (x**2 + y**2) / 2).error)
