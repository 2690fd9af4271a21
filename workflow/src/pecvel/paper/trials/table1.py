"""Table 1 by measurement: what a magnitude limit does to forward and inverse distances."""

from dataclasses import replace

import numpy as np
import xarray as xr

from pecvel.catalogs.observables import ForwardSurvey, InverseSurvey
from pecvel.core.measured import Measured, with_error
from pecvel.core.storage import described, labels
from pecvel.paper.measures import SIGNIFICANCE, mean_of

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
