"""Tables 1 and 2, by measurement.

The first asks what a magnitude limit does to forward and inverse distances, and the second
whether each placement gives an unbiased field in the toy model.
"""

from dataclasses import replace

import numpy as np
import xarray as xr

from pecvel.catalogs.observables import ForwardSurvey, InverseSurvey
from pecvel.catalogs.schema import DIMENSION
from pecvel.catalogs.toy import ToyModel, toy_catalog
from pecvel.core.checks import Array, Profile
from pecvel.core.measured import Measured, with_error
from pecvel.core.storage import described, labels
from pecvel.core.units import HUBBLE
from pecvel.fields.placements import PLACEMENTS, Assumptions, Placed, place
from pecvel.paper.measures import SIGNIFICANCE, central_edges, mean_of
from pecvel.paper.printed import TABLE2_UNBIASED

DISTANCE = 100.0
"""The r or d [Mpc/h] that is held fixed."""
NO_LIMIT = 99.0
"""A magnitude limit that every galaxy passes."""
# A fixed d is a shell this wide on each side, in ln d.
_SHELL = 0.1
_REACH = 6.0

#: Each question, what is measured, and whether "yes" means that it vanishes.
QUESTIONS = {
    "complete": ("Is ⟨ln d|r⟩ = ln r with no selection?", "⟨ln d/r⟩ at fixed r", True),
    "limited": ("Is ⟨ln d|r⟩ = ln r under a magnitude limit?", "⟨ln d/r⟩ at fixed r", True),
    "corrected": ("Is the corrected ⟨d|r⟩ = r under the limit?", "⟨d_c/r − 1⟩ at fixed r", True),
    "enters_d_given_r": ("Does selection enter P(d|r)?", "change of ⟨ln d/r⟩ at fixed r", False),
    "enters_r_given_d": ("Does selection enter P(r|d)?", "change of ⟨ln r/d⟩ at fixed d", False),
}
_PRINTED = {True: "yes", False: "no", None: "–"}


def relation_table(galaxies: int, rng: np.random.Generator) -> xr.Dataset:
    """`effect` and `answer` (question, relation), from samples of `galaxies` before selection."""
    surveys = (ForwardSurvey(), InverseSurvey())
    effects = np.swapaxes([_effects(survey, galaxies, rng) for survey in surveys], 0, 1)
    text, measure, yes_if_zero = zip(*QUESTIONS.values(), strict=True)
    vanishes = np.abs(effects[..., 0]) <= SIGNIFICANCE * effects[..., 1]
    answer = np.where(vanishes == np.array(yes_if_zero)[:, None], "yes", "no")
    dims = ("question", "relation")
    return xr.Dataset(
        {
            **with_error("effect", dims, effects, "1", "the measure of each question"),
            "answer": xr.Variable(dims, answer, {"long_name": "answer that the effect implies"}),
            "wording": labels("question", text, "the question in full"),
            "measure": labels("question", measure, "what the effect is"),
            "fixed_distance": described((), DISTANCE, "Mpc/h", "the r or d that is held fixed"),
        },
        {
            "question": labels("question", QUESTIONS, "row of Table 1"),
            "relation": labels("relation", ["forward", "inverse"], "Tully-Fisher relation"),
        },
    )


def log_ratio_at_fixed_d(
    survey: ForwardSurvey | InverseSurvey, galaxies: int, rng: np.random.Generator
) -> np.ndarray:
    """ln r/d of those of `galaxies` in a uniform universe that are measured near `DISTANCE`."""
    reach = np.exp(3 * (_SHELL + _REACH * survey.relation.sigma_ln))
    seen = survey.observe(DISTANCE * np.cbrt(rng.uniform(1 / reach, reach, galaxies)), rng)
    inside = np.abs(np.log(seen["distance"] / DISTANCE)) < _SHELL
    return np.log(seen["true_distance"] / seen["distance"])[inside]


def _effects(
    survey: ForwardSurvey | InverseSurvey, galaxies: int, rng: np.random.Generator
) -> list[Measured]:
    """The measures of `QUESTIONS`, in their order."""
    surveys = (replace(survey, mag_limit=NO_LIMIT), survey)
    shells = [each.observe(np.full(galaxies, DISTANCE), rng) for each in surveys]
    at_r = [mean_of(np.log(seen["distance"] / DISTANCE)) for seen in shells]
    at_d = [mean_of(log_ratio_at_fixed_d(each, galaxies, rng)) for each in surveys]
    corrected = mean_of(shells[1]["corrected_distance"] / DISTANCE - 1)
    return [*at_r, corrected, _change(*at_r), _change(*at_d)]


def _change(before: Measured, after: Measured) -> Measured:
    return Measured(after.value - before.value, float(np.hypot(before.error, after.error)))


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
