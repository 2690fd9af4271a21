"""A claim of the paper, and the one rule that turns a measurement into a verdict."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from pecvel.core.measured import Measured
from pecvel.core.storage import described, labels
from pecvel.paper.measures import SIGNIFICANCE

ABOUT = 0.1
"""The fraction by which a value may miss one that is printed as approximate."""
# A conservative bound on the relative error of the library's integrals.
_ACCURACY = 1e-4
ON_A_GRID = 5e-3
"""The relative accuracy of an extremum that is read off a grid."""

Relation = Literal["=", "≈", "≠", "<", ">"]


class Claim(NamedTuple):
    """The paper's statement, in `section`, that `quantity` stands in `relation` to `printed`.

    `rounding` is how far the printed digits may be from what was meant. With no `measured`
    value, `note` says why this run does not test the claim.
    """

    name: str
    section: str
    quantity: str
    relation: Relation
    printed: float
    measured: Measured | None
    rounding: float = 0.0
    note: str = ""

    @property
    def tolerance(self) -> float:
        """The room that the paper's own wording leaves, in the units of the quantity."""
        return self.rounding + (ABOUT * abs(self.printed) if self.relation == "≈" else 0.0)

    @property
    def verdict(self) -> str:
        """One of "reproduced", "not reproduced", "inconclusive" and "not tested"."""
        if self.measured is None:
            return "not tested"
        if not np.isfinite(self.measured).all():
            return "inconclusive"
        excess, noise = self.measured.value - self.printed, SIGNIFICANCE * self.measured.error
        differs = abs(excess) > self.tolerance + noise
        if self.relation in ("=", "≈"):
            if differs:
                return "not reproduced"
            # Agreeing with a number means little if zero would agree as well.
            return "inconclusive" if 0 < abs(self.printed) < noise else "reproduced"
        if not differs:
            return "inconclusive"
        holds = self.relation == "≠" or (excess > 0) == (self.relation == ">")
        return "reproduced" if holds else "not reproduced"


def computed(value: ArrayLike, accuracy: float = _ACCURACY) -> Measured:
    """A result of quadrature or arithmetic, with its relative `accuracy` as the error."""
    number = np.asarray(value).item()
    return Measured(number, accuracy * abs(number))


def untested(name: str, section: str, statement: str, reason: str) -> Claim:
    """A claim that has no printed number and that no run tests."""
    return Claim(name, section, statement, "=", np.nan, None, note=reason)


def only_if(applies: bool, claims: Sequence[Claim], reason: str) -> list[Claim]:
    """The claims, untested for `reason` unless this run has the parameters that they assume."""
    return [c if applies else c._replace(measured=None, note=reason) for c in claims]


def claims_dataset(claims: Sequence[Claim]) -> xr.Dataset:
    """The claims along `claim`; numbers are in the units that each `quantity` names."""
    measured, error = np.transpose([claim.measured or (np.nan, np.nan) for claim in claims])
    numbers = {
        "printed": ([c.printed for c in claims], "value that the paper prints or implies"),
        "tolerance": ([c.tolerance for c in claims], "room left by its rounding or wording"),
        "measured": (measured, "value in this run; NaN if not tested"),
        "error": (error, "standard error, or numerical accuracy"),
    }
    words = {
        "section": "place in the paper",
        "quantity": "what is compared",
        "relation": "how the paper says that the quantity relates to the printed value",
        "verdict": "verdict computed from the numbers",
        "note": "remark, or why the claim is not tested",
    }
    variables = {k: described("claim", v, "as in quantity", m) for k, (v, m) in numbers.items()}
    for key, meaning in words.items():
        variables[key] = labels("claim", (getattr(claim, key) for claim in claims), meaning)
    coords = {"claim": labels("claim", (claim.name for claim in claims), "short name")}
    return xr.Dataset(variables, coords, {"significance": SIGNIFICANCE, "about": ABOUT})
