"""The claims of section 6, about the toy model and Figures 1-3."""

from collections.abc import Iterator

import numpy as np
import xarray as xr

from pecvel.catalogs.observables import InverseSurvey
from pecvel.catalogs.toy import ToyModel, model_of
from pecvel.indicators.lognormal import LN_PER_MAG
from pecvel.indicators.tully_fisher import InverseTullyFisher
from pecvel.paper.claims.verdict import ON_A_GRID, Claim, Relation, computed
from pecvel.paper.measures import mean_of, slope_of
from pecvel.paper.toy_profiles import exact_curves, positions

_PRINTED = ToyModel(scale=1.0, survey=InverseSurvey(InverseTullyFisher(-0.12, 0.0, 0.07)))
_SYMBOLS = {"r": "r", "d": "d", "rbar": "r̄", "rhat": "r̂"}
_SLOPES: dict[tuple[str, str], tuple[str, Relation]] = {
    ("r", "d"): ("Fig. 2", "<"),
    ("d", "r"): ("Fig. 2", "="),
    ("r", "rbar"): ("Fig. 2", "="),
    ("rbar", "r"): ("Fig. 2", "≠"),
    ("rhat", "rbar"): ("Fig. 3", "="),
    ("d", "rhat"): ("Fig. 3", "="),
    ("r", "rhat"): ("Fig. 3", "≠"),
}


def claims(catalog: xr.Dataset) -> Iterator[Claim]:
    """The claims, on this run's toy catalogue unless one names the printed parameters."""
    model, at = model_of(catalog), positions(catalog)
    curves = exact_curves(model)
    quantity = "scatter that §6.1's γ and σ_η imply [mag]"
    scatter = computed(_PRINTED.sigma_ln / LN_PER_MAG)
    yield Claim("toy_scatter", "§6", quantity, "=", 0.3, scatter, 0.05)

    ratio = computed(_mode(curves, "d") / _mode(curves, "r"), ON_A_GRID)
    yield Claim("skewed_left", "Fig. 1", "mode of p(d) over that of p(r)", "<", 1, ratio)
    beyond = mean_of((at["d"] > model.r_max).astype(float))
    yield Claim("beyond_edge", "Fig. 1", "fraction of d beyond the largest r", ">", 0, beyond)
    growth = slope_of(np.log(np.abs(at["r"] - at["d"])), np.log(at["r"]))
    yield Claim("spread_linear", "Fig. 2", "slope of ln |r − d| on ln r", "=", 1, growth)
    for (y, x), (section, relation) in _SLOPES.items():
        quantity = f"slope of {_SYMBOLS[y]} on {_SYMBOLS[x]}"
        yield Claim(f"{y}_on_{x}", section, quantity, relation, 1, slope_of(at[y], at[x]))

    run = "this run's toy"
    yield _peak("sampled_lower", curves, "rhat", run, "<", 1)
    note = '"mildly biased", read as over half'
    yield _peak("mild_bias", curves, "rbar", run, ">", 0.5, note)
    yield _peak("mild_bias_printed", exact_curves(_PRINTED), "rbar", "as printed", ">", 0.5, note)


def _mode(curves: xr.Dataset, coordinate: str) -> float:
    curve = curves.sel(coordinate=coordinate)
    return float(curve["position"][curve["density"].values.argmax()])


def _peak(
    name: str,
    curves: xr.Dataset,
    at: str,
    case: str,
    relation: Relation,
    printed: float,
    note: str = "",
) -> Claim:
    """A claim on how much of the flow's peak is left at the coordinate `at`."""
    quantity = f"peak of ⟨V|{_SYMBOLS[at]}⟩ over that of V(r), {case}"
    peaks = abs(curves["velocity"].sel(estimator="true")).max("node")
    true = float(peaks.sel(coordinate="r"))
    if not true:
        return Claim(name, "Fig. 3", quantity, relation, printed, None, note="this toy has no flow")
    ratio = computed(float(peaks.sel(coordinate=at)) / true, ON_A_GRID)
    return Claim(name, "Fig. 3", quantity, relation, printed, ratio, note=note)
