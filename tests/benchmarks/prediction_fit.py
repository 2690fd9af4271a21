"""Fit the constants of `pecvel.prediction.motions` to the supernova hosts of mock observers.

Run it with `--role calibration`, after `snakemake galaxy_ensemble`. It starts from the constants
in use, and prints those that suit joint maps and maps of distances.
"""

import numpy as np
from hosts import hosts_of, map_of, options
from scipy.stats import norm, t
from skies import observers

from pecvel.catalogs.places import Places
from pecvel.catalogs.schema import directions
from pecvel.core import storage
from pecvel.prediction.flow import Flow
from pecvel.prediction.matching import matches
from pecvel.prediction.motions import Motions
from pecvel.prediction.neighbours import Neighbours
from pecvel.prediction.posterior import GivenDistance, GivenRedshift
from pecvel.prediction.settings import PredictionSettings
from pecvel.prediction.sightline import redshift_distance

HOSTS, ROUNDS, STEP = 2000, 4, 0.01
TAILS = 5
"""Degrees of freedom of the t distributions that stand for errors."""
USUAL_ERROR = 125.0
"""[km/s]. The scale of the squared error, which keeps a prediction at its posterior's mean."""
HELD = {
    "joint": ["relative", "lone", "centre", "blind"],
    "distances": ["relative", "light_power", "vote_power", "lone", "centre", "blind"],
}
"""The simulation is too coarse to give the smallest speeds. A map of distances has no fluxes, and
where it is blind it has measured the speed itself."""


def likelihood(truth, mean, variance):
    """Under a t distribution that holds 68% within one error."""
    return t.pdf(truth, TAILS, mean, np.sqrt(variance) / t.ppf(norm.cdf(1), TAILS))


class Trial:
    """One map and its hosts, with all that the constants do not change worked out once."""

    def __init__(self, result, hosts):
        self.places = places = Places(directions(hosts), hosts.cz_cmb.values)
        self.truth, self.r = hosts.true_velocity.values, hosts.true_distance.values
        flow = Flow.of(result).without(matches(result, places, self.r < 0)[0])
        variance = flow.variance(places.direction, redshift_distance(places.cz, 0.3)[0])
        self.unseen = np.mean(self.truth**2) - flow.variance(np.eye(3), np.full(3, 1e4)).mean()
        del vars(flow)["_errors"]
        vars(flow)["variance"] = lambda *_: variance
        self.flow, self.neighbours = flow, Neighbours.of(result)
        nearby = self.neighbours.nearby(places)
        self.neighbours.nearby = lambda _: nearby

    def found(self, motions):
        vars(self.flow)["motions"] = motions
        given = self.places, np.nan * self.truth, PredictionSettings().complete_to
        return GivenRedshift(self.flow, self.neighbours, *given)

    def costs(self, motions):
        """Of each host: −ln P(truth) by its branches, by its mean and error, and in reverse."""
        found, truth = self.found(motions), self.truth
        ways = found.branches
        branched = ways.chance * likelihood(truth[ways.target], found.means, found.variances)
        reverse = GivenDistance(
            self.flow, self.neighbours, self.places.direction, self.r, 0 * self.r
        )
        chances = [likelihood(truth, each.velocity, each.variance) for each in (found, reverse)]
        cost = -np.log([np.bincount(ways.target, branched), *chances]).sum(axis=0)
        return cost + ((truth - found.velocity) / USUAL_ERROR) ** 2 / 2


def fit(trials, held, rounds=ROUNDS):
    """By Newton's method, with the outer product of the hosts' gradients as the curvature."""
    start = trials[0].flow.motions
    free = [name for name in Motions._fields if name not in held]

    def moved(steps):
        values = {name: getattr(start, name) for name in free}
        for name, step in zip(free, steps, strict=True):
            is_power = name.endswith("_power")
            values[name] = values[name] + step / 2 if is_power else values[name] * np.exp(step)
        return start._replace(**values)

    def costs(steps):
        return np.concatenate([trial.costs(moved(steps)) for trial in trials])

    steps, unit = np.zeros(len(free)), np.eye(len(free))
    now = costs(steps)
    for _ in range(rounds):
        slopes = np.array([costs(steps + STEP * each) - now for each in unit]) / STEP
        # The damping holds what the velocities cannot tell.
        move = np.linalg.solve(slopes @ slopes.T + 30 * unit, -slopes.sum(axis=1))
        tries = [(costs(tried := steps + size * move), tried) for size in (1, 2, 4)]
        before, (now, steps) = now.mean(), min([(now, steps), *tries], key=lambda x: x[0].sum())
        print(f"cost {before:.4f} -> {now.mean():.4f}", flush=True)
    return moved(steps)


def trial_of(observer, kind, folder):
    return Trial(storage.read(map_of(observer, kind, folder)), hosts_of(observer, HOSTS))


if __name__ == "__main__":
    given = options(__doc__).parse_args()
    for kind in HELD.keys() & given.kinds:
        trials = [trial_of(one, kind, given.maps) for one in observers(given)]
        best = fit(trials, HELD[kind])
        if not best.relative:
            best = best._replace(blind=np.mean([trial.unseen for trial in trials]) ** 0.5)
        print(kind, *(f"{name}={value:.3g}," for name, value in best._asdict().items()), sep="\n")
