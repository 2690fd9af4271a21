"""Which velocity each galaxy is given, and where it is put (Table 2 and section 8).

Every placement takes a catalogue, the assumptions and a generator, and returns a `Placed`. To add
one, write such a function and enter it in `PLACEMENTS`. Table 2's d is the corrected distance.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import xarray as xr
from numpy.random import Generator
from numpy.typing import ArrayLike

from pecvel.catalogs.schema import column
from pecvel.core.checks import Array, non_negative, positive
from pecvel.core.units import HUBBLE, USUAL_SIGMA_V
from pecvel.errors import InputError
from pecvel.indicators.conditional import true_given_observed
from pecvel.indicators.prior import DistancePrior
from pecvel.indicators.quadrature import Conditional


class Placed(NamedTuple):
    """Line-of-sight velocity [km/s] and radial coordinate [Mpc/h], each of shape (galaxy,)."""

    velocity: Array
    coordinate: Array


@dataclass(frozen=True)
class Assumptions:
    """What a placement may know beyond the catalogue: P(r), and the dispersion σ_v [km/s]."""

    prior: DistancePrior | None = None
    sigma_v: float = USUAL_SIGMA_V

    def posterior(self, catalog: xr.Dataset) -> Conditional:
        """P(r|d) of every galaxy."""
        if self.prior is None:
            raise InputError("this placement needs P(r|d): give a prior with n(r) and selection")
        distance, sigma_ln = column(catalog, "distance"), column(catalog, "sigma_ln")
        return true_given_observed(distance, sigma_ln, self.prior)


def crossover_distance(sigma_v: ArrayLike, sigma_ln: ArrayLike) -> Array:
    """σ_v/(H0 σ_ln) [Mpc/h], beyond which a redshift locates a galaxy better (section 8).

    For 250 km/s and 10% it is 25 Mpc/h; the paper quotes 15.
    """
    return non_negative("sigma_v", sigma_v) / (HUBBLE * positive("sigma_ln", sigma_ln))


def velocity_at(catalog: xr.Dataset, distance: Array) -> Array:
    """H0 (s − distance) [km/s], the velocity that each galaxy would have there (eqs 34-35)."""
    return HUBBLE * (column(catalog, "redshift_distance") - distance)


def _placed(catalog: xr.Dataset, subtracted: str, coordinate: Array) -> Placed:
    return Placed(velocity_at(catalog, column(catalog, subtracted)), coordinate)


def truth(catalog: xr.Dataset, assumptions: Assumptions, rng: Generator) -> Placed:
    """s − r at r."""
    return _placed(catalog, "true_distance", column(catalog, "true_distance"))


def at_distance(catalog: xr.Dataset, assumptions: Assumptions, rng: Generator) -> Placed:
    """s − d at d (eq 37)."""
    return _placed(catalog, "corrected_distance", column(catalog, "corrected_distance"))


def at_mean_distance(catalog: xr.Dataset, assumptions: Assumptions, rng: Generator) -> Placed:
    """s − r̄ at r̄ (eq 40)."""
    mean = assumptions.posterior(catalog).mean()
    return Placed(velocity_at(catalog, mean), mean)


def observed_at_mean(catalog: xr.Dataset, assumptions: Assumptions, rng: Generator) -> Placed:
    """s − d at r̄ (eq 39)."""
    return _placed(catalog, "corrected_distance", assumptions.posterior(catalog).mean())


def at_sampled_distance(catalog: xr.Dataset, assumptions: Assumptions, rng: Generator) -> Placed:
    """s − r̂ at r̂, for one draw from P(r|d)."""
    sample = assumptions.posterior(catalog).sample(rng)
    return Placed(velocity_at(catalog, sample), sample)


def truth_at_distance(catalog: xr.Dataset, assumptions: Assumptions, rng: Generator) -> Placed:
    """s − r at d (eq 38)."""
    return _placed(catalog, "true_distance", column(catalog, "corrected_distance"))


def at_redshift(catalog: xr.Dataset, assumptions: Assumptions, rng: Generator) -> Placed:
    """s − d at s (eq 41)."""
    return _placed(catalog, "corrected_distance", column(catalog, "redshift_distance"))


def hybrid(catalog: xr.Dataset, assumptions: Assumptions, rng: Generator) -> Placed:
    """s − d at d where s is below the crossover distance, and at s elsewhere (section 8).

    Deciding on d instead would select on the distance error, and so bias the velocities.
    """
    s = column(catalog, "redshift_distance")
    near = s < crossover_distance(assumptions.sigma_v, column(catalog, "sigma_ln"))
    coordinate = np.where(near, column(catalog, "corrected_distance"), s)
    return _placed(catalog, "corrected_distance", coordinate)


class Placement(NamedTuple):
    """A placement, the paper's symbol for it, its velocity and coordinate, and what it needs."""

    place: Callable[[xr.Dataset, Assumptions, Generator], Placed]
    symbol: str
    recipe: str
    needs_truth: bool = False
    needs_prior: bool = False


PLACEMENTS = {
    "true": Placement(truth, "V(r)", "s − r at r", needs_truth=True),
    "distance": Placement(at_distance, "V_obs(d)", "s − d at d"),
    "mean-distance": Placement(at_mean_distance, "V̄(r̄)", "s − r̄ at r̄", needs_prior=True),
    "observed-at-mean-distance": Placement(
        observed_at_mean, "V_obs(r̄)", "s − d at r̄", needs_prior=True
    ),
    "sampled-distance": Placement(at_sampled_distance, "V̂(r̂)", "s − r̂ at r̂", needs_prior=True),
    "true-at-distance": Placement(truth_at_distance, "V(d)", "s − r at d", needs_truth=True),
    "redshift": Placement(at_redshift, "V_obs(s)", "s − d at s"),
    "hybrid": Placement(hybrid, "V_obs(d or s)", "s − d at d if near, else at s"),
}


def place(name: str, catalog: xr.Dataset, assumptions: Assumptions, rng: Generator) -> Placed:
    """Each galaxy's velocity [km/s] and coordinate [Mpc/h] under the placement called `name`."""
    if name not in PLACEMENTS:
        raise InputError(f"unknown placement {name!r}; choose from {', '.join(PLACEMENTS)}")
    return PLACEMENTS[name].place(catalog, assumptions, rng)
