"""Table 2 by measurement: the bias of every placement's field in the toy model."""

import numpy as np
import xarray as xr

from pecvel.catalogs.schema import DIMENSION
from pecvel.catalogs.toy import ToyModel, toy_catalog
from pecvel.core.checks import Array, Profile
from pecvel.core.measured import Measured, with_error
from pecvel.core.storage import described, labels
from pecvel.core.units import HUBBLE
from pecvel.fields.placements import PLACEMENTS, Assumptions, Placed, place
from pecvel.paper.measures import SIGNIFICANCE, central_edges, mean_of
from pecvel.paper.printed import TABLE2_UNBIASED

_PRINTED = {True: "yes", False: "no", None: "–"}


def placement_table(
    model: ToyModel, galaxies: int, sigma_v: float, rng: np.random.Generator
) -> xr.Dataset:
    """`bias` [km/s] and `unbiased` (placement, case): each field's `excess_infall`.

    One catalogue serves three cases: the toy's `flow`, a universe at `rest`, and the flow
    `dispersed` by `sigma_v` [km/s]. The window holds the middle half of the true distances.
    """
    catalog = toy_catalog(model, rng, galaxies)
    r, s = catalog["true_distance"].values, catalog["redshift_distance"].values
    window, assumptions = central_edges(r, 1, tail=0.25), Assumptions(model.prior, sigma_v)
    cases: dict[str, tuple[Array, Profile]] = {
        "flow": (s, model.velocity),
        "rest": (r, np.zeros_like),
        "dispersed": (rng.normal(s, sigma_v / HUBBLE), model.velocity),
    }
    bias = np.empty((len(PLACEMENTS), len(cases), 2))
    for column, (redshift, flow) in enumerate(cases.values()):
        seen = catalog.assign(redshift_distance=(DIMENSION, redshift))
        for row, name in enumerate(PLACEMENTS):
            placed = place(name, seen, assumptions, rng)
            bias[row, column] = excess_infall(placed, flow, model.closest_approach, window)
    infall = excess_infall(
        Placed(HUBBLE * (s - r), r), np.zeros_like, model.closest_approach, window
    )
    dims, unbiased = ("placement", "case"), np.abs(bias[..., 0]) <= SIGNIFICANCE * bias[..., 1]
    return _descriptions().assign(
        {
            **with_error("bias", dims, bias, "km/s", "excess infall of the field"),
            **with_error("infall", (), infall, "km/s", "true infall in the window"),
            "unbiased": described(dims, unbiased, "1", "the bias is within the noise"),
            "window": described("end", window, "Mpc/h", "range of the coordinate that is scored"),
            "sigma_v": described((), sigma_v, "km/s", "dispersion of the dispersed case"),
            "case": labels("case", cases, "true velocities"),
        }
    )


def excess_infall(placed: Placed, flow: Profile, centre: float, window: Array) -> Measured:
    """Mean of velocity − V(coordinate) [km/s] in a window [Mpc/h], positive towards `centre`.

    A plain mean would hide a bias, which changes sign across an overdensity.
    """
    inside = (window[0] < placed.coordinate) & (placed.coordinate < window[1])
    at = placed.coordinate[inside]
    # Rounding errors of an exact estimator would pass for a significant bias.
    residual = np.round(placed.velocity[inside] - np.asarray(flow(at)), 6)
    return mean_of(np.sign(centre - at) * residual)


def _descriptions() -> xr.Dataset:
    entries = PLACEMENTS.values()
    observable = [not (entry.needs_truth or entry.needs_prior) for entry in entries]
    printed = [_PRINTED[TABLE2_UNBIASED.get(name)] for name in PLACEMENTS]
    return xr.Dataset(
        {
            "symbol": labels("placement", (entry.symbol for entry in entries), "paper's symbol"),
            "recipe": labels("placement", (e.recipe for e in entries), "velocity at coordinate"),
            "observable": described("placement", observable, "1", "needs neither r nor n(r)"),
            "printed_unbiased": labels("placement", printed, "the paper's answer"),
        },
        {"placement": labels("placement", PLACEMENTS, "row of Table 2")},
    )
