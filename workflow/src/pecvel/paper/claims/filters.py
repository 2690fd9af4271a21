"""The claims of section 7, about Wiener filters and the simulation's fields."""

from collections.abc import Iterator

import numpy as np
import xarray as xr

from pecvel.core.measured import stored
from pecvel.paper.claims.verdict import Claim, only_if
from pecvel.paper.printed import FIGURE5_OBSERVER, FIGURE5_WIDTHS

_ROUNDING = 0.005
# Each field, and the one whose printed width it answers to.
_FIELDS = {
    "true": ("V(r)", "true"),
    "observed_distance": ("V_obs(d)", "observed_distance"),
    "redshift": ("V_obs(s)", "redshift"),
    "wiener": ("the filter on s − r̄(d)", "wiener"),
    "wiener_as_printed": ("the filter as printed", "wiener"),
}


def claims(fig5: xr.Dataset, tracer_density: xr.Dataset) -> Iterator[Claim]:
    """The claims, from the data of Figure 5 and of the filters against tracer density."""
    as_printed = all(fig5.attrs[key] == value for key, value in FIGURE5_OBSERVER.items())
    reason = "this run's distance error or smoothing is not the paper's"
    yield from only_if(as_printed, list(_widths(fig5)), reason)
    yield _suppression(tracer_density)


def _widths(fig5: xr.Dataset) -> Iterator[Claim]:
    truth = FIGURE5_WIDTHS["true"]
    for field, (symbol, key) in _FIELDS.items():
        width, sigma = FIGURE5_WIDTHS[key], stored(fig5, "sigma", field=field)
        quantity = f"σ of ∂V_z/∂z for {symbol}"
        yield Claim(f"width_{field}", "Fig. 5", f"{quantity} [H0]", "=", width, sigma, _ROUNDING)
        if field != "true":
            rounding = (width + _ROUNDING) / (truth - _ROUNDING) - width / truth
            quantity, ratio = f"{quantity}, over the true σ", stored(fig5, "ratio", field=field)
            yield Claim(f"ratio_{field}", "Fig. 5", quantity, "=", width / truth, ratio, rounding)
    correlation = stored(fig5, "correlation", field="redshift")
    quantity = "correlation of ∂V_z/∂z in V_obs(s) with the truth"
    yield Claim("redshift_resembles", "Fig. 4", quantity, "≈", 1, correlation)


def _suppression(tracer_density: xr.Dataset) -> Claim:
    wiener = tracer_density.sel(filter="wiener")
    sparsest, needed = wiener.isel(density=0), float(wiener["density_for_printed"])
    reached = f"at {needed:.1e} (h/Mpc)³" if np.isfinite(needed) else "at no density tried"
    return Claim(
        "filter_suppresses",
        "§7.1, §8",
        f"amplitude of the filter on s − r̄(d) at {float(sparsest['density']):.0e} (h/Mpc)³",
        "<",
        1,
        stored(sparsest, "amplitude"),
        note=f"the printed {float(wiener['printed_amplitude']):.2f} is reached {reached}",
    )
