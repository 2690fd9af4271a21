"""Which sky a catalogue covers, and to what magnitude, from its positions and magnitudes.

Structure makes galaxies rarer in places. Only the edge of a survey removes all of them, or all
beyond one magnitude, from an area that should hold many.
"""

from dataclasses import dataclass

import numpy as np
from ducc0.healpix import Healpix_Base
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import breadth_first_order, connected_components, maximum_flow
from scipy.spatial import KDTree
from scipy.stats import nbinom

from pecvel.core.checks import Array, Index
from pecvel.errors import InputError
from pecvel.fields.gravity.healpix import NSIDE, borders, centres, pixel_of

_STALLED = 0.25
"""Counts have ended where d log10 N/dm falls below this. Complete ones have nearly 0.6."""
_FLATTENED = 0.4
"""A cut in redshift flattens them, so it must also fall below this share of its earlier value."""
_PATCH = 64
"""Neighbouring galaxies that vote on a limit. Their faintest is within about 0.015 mag of it."""
_STEP, _MOST_LIMITS = 0.06, 10
"""Limits closer than this [mag] are one, and the commonest few stand for a smooth gradient."""
_STRAYS = 0.02
"""The density of the galaxies that should not be there, over that of a complete survey."""
_SMALLEST = 60.0
"""Galaxies that a round region must lack, to pay for its border."""
_LARGEST_VOID = 400.0
"""No void, seen in projection, lacks more galaxies while it passes for a hole."""
_CHANCE = 1e-5
"""That clustering leaves one of the sky's round patches as empty. It is small because a region
is free to take the shape of a void."""
_ROUNDS = 20

Flags = NDArray[np.bool_]
_UNITS = 50
"""To one unit of cost, since SciPy's flows are integers."""


def counts_end(mag: Array) -> Array:
    """The magnitude at which the counts stop growing, along the last axis; strays lie beyond."""
    half = mag.shape[-1] // 2
    mag = np.sort(mag)[..., half:]
    earlier = np.log10(1.5) / np.maximum(mag[..., [half // 2]] - mag[..., :1], 1e-3)
    stalled = np.minimum(_STALLED, _FLATTENED * earlier)
    growth = np.log10(half + 1 + np.arange(mag.shape[-1])) - stalled * mag
    return np.take_along_axis(mag, growth.argmax(-1)[..., None], -1)[..., 0]


def hidden_latitude(glat: Array, mag: Array) -> float:
    """The |b| [degrees] below which galaxies are under a third as dense as on average.

    Only the brightest third count, since the sky near the plane may be observed less deeply.
    """
    latitude = np.sort(abs(glat[mag <= np.quantile(mag, 1 / 3)]))
    lacking = np.sin(np.radians(latitude)) / 3 - np.arange(len(latitude)) / len(latitude)
    return float(latitude[lacking.argmax()])


@dataclass(frozen=True)
class _Tally:
    """The galaxies in each pixel up to each of the rising `limits`, of which the first is −∞.

    `number` has the shape (limit, pixel). A pixel's label is the index of its limit.
    """

    limits: Array
    number: Array
    exposure: Array

    @classmethod
    def of(cls, limits: Array, pixel: Index, mag: Array, exposure: Array) -> "_Tally":
        number = [np.bincount(pixel[mag <= limit], minlength=len(exposure)) for limit in limits]
        return cls(limits, np.array(number, float), exposure)

    def rates(self, label: Index) -> Array:
        """The mean number in a whole pixel up to each limit."""
        reached = label >= np.arange(1, len(self.limits))[:, None]
        gained = np.sum(np.diff(self.number, axis=0) * reached, axis=1)
        return np.cumsum(np.r_[0, gained / np.maximum(reached @ self.exposure, 1)])

    def relabel(self, label: Index, pairs: Index) -> Index:
        """The most probable labels for Poisson counts, if borders are improbable."""
        rate = self.rates(label)
        # A border of one pixel's length parts about three pairs.
        toll = np.sqrt(_SMALLEST * abs(rate - rate[:, None]) / (4 * np.pi)) / 3
        length = np.sqrt(self.exposure[pairs].min(axis=0))
        spread = self._spread(pairs, np.diagonal(toll, 1))
        cost = (1 - _STRAYS) * np.outer(rate, self.exposure) + np.log(_STRAYS) * spread
        label = best_labels(cost, pairs, length, toll, label)
        # Each pass merges regions, so their number falls until none is due to chance.
        while np.any((merged := self._merge_chance_regions(label, pairs, rate)) != label):
            label = merged
        return label

    def _spread(self, pairs: Index, toll: Array) -> Array:
        """`number`, with the galaxies of each step in magnitude blurred if they are rare.

        Else a border, at this `toll`, would ring each of them for less than it costs as a stray.
        """
        gained, shared = np.diff(self.number, axis=0), self.exposure[pairs].min(axis=0) / 16
        for number, ring in zip(gained, 8 * toll, strict=True):
            for _ in range(int(-np.log(_STRAYS) / max(ring, 0.3))):
                flow = shared * np.subtract(*(number[pairs] / self.exposure[pairs]))
                number += np.bincount(pairs.ravel(), np.r_[-flow, flow], len(number))
        return np.cumsum(np.r_[self.number[:1], gained], axis=0)

    def _merge_chance_regions(self, label: Index, pairs: Index, rate: Array) -> Index:
        """Voids, and clumps of strays, take the label that surrounds them; the smallest first."""
        region, label = connected_regions(label, pairs), label.copy()
        across = pairs[:, np.not_equal(*region[pairs])]
        inner, outer = np.c_[across, across[::-1]]
        area, changed = np.bincount(region, self.exposure), np.zeros(len(label), bool)
        for index in sorted(np.unique(region[inner]), key=lambda index: area[index]):
            inside, around = region == index, outer[region[inner] == index]
            if changed[around].any():
                continue
            own, others = label[inside][0], np.unique(label[around])
            for other in (*others[others > own][:1], *others[others < own][-1:]):
                expected = area[index] * abs(rate[other] - rate[own])
                between = self.number[other] - self.number[own]
                if expected < _SMALLEST or (
                    other > own and self._is_void(between, inside, label >= other, expected)
                ):
                    label[inside], changed[inside] = other, True
                    break
        return label

    def _is_void(self, number: Array, inside: Flags, seen: Flags, expected: float) -> bool:
        """Whether the `number` of galaxies `inside` a region is as low as the `seen` sky gets."""
        if expected > _LARGEST_VOID:
            return False
        area, exposure = self.exposure[inside].sum(), self.exposure * seen
        size, scatter = 4, 0.0
        while size <= 2 * area / self.exposure[inside].mean():
            whole = (exposure > 0).reshape(-1, size).mean(axis=1) > 0.9
            if whole.sum() < 30:
                break
            count, share = (
                v.reshape(-1, size).sum(axis=1)[whole] for v in (number * seen, exposure)
            )
            mean = share * expected / area
            # Clusters swell the variance, but say nothing of how empty voids are.
            deficit = np.maximum(1 - count / mean, 0)
            scatter, size = 2 * np.mean(deficit**2) - np.mean(1 / mean), 4 * size
        shape = 1 / max(scatter, 1e-3)
        chance = nbinom.cdf(number[inside].sum(), shape, shape / (shape + expected))
        return chance * self.exposure.sum() / area > _CHANCE


def _first_guess(direction: Array, mag: Array, nside: int) -> tuple[Array, Index]:
    """The limits that patches of galaxies vote for, and for each pixel the nearest patch's."""
    tree = KDTree(direction)
    # Patches overlap, and are centred on pixels, so that the order of the rows does not matter.
    base = Healpix_Base(round(np.sqrt(len(mag) / _PATCH / 3)), "RING")
    middle = base.pix2vec(np.unique(base.vec2pix(direction)))
    votes = counts_end(mag[tree.query(middle, _PATCH)[1]])
    limits: list[float] = []
    left = np.sort(votes)
    while len(left) and len(limits) < _MOST_LIMITS:
        support = np.searchsorted(left, left, "right") - np.searchsorted(left, left - _STEP)
        if limits and support.max() < 2:
            break
        limits.append(left[support.argmax()])
        left = left[abs(left - limits[-1]) > _STEP]
    found = np.r_[-np.inf, np.sort(limits)]
    nearest = votes[KDTree(middle).query(centres(nside))[1]]
    label = abs(found[:, None] - nearest).argmin(axis=0)
    # Sky is first taken as hidden where galaxies are a tenth as dense as is usual.
    gap = tree.query(centres(nside), [4])[0][:, 0]
    return found, np.where(gap > 3 * np.median(gap[pixel_of(direction, nside)]), 0, label)


def _refitted(limits: Array, label: Index, pixel: Index, mag: Array) -> tuple[Array, Index]:
    """The limits in use, each lowered to where its region's counts end, and the labels of those."""
    ends = np.full(len(limits), -np.inf)
    for index in range(1, len(ends)):
        if len(own := mag[label[pixel] == index]):
            # A patch's vote can fall a little short of a sharp limit.
            end = counts_end(own)
            ends[index] = end if end < limits[index] + _STEP / 4 else limits[index]
    kept = [-np.inf]
    for end in np.sort(ends):
        if end > kept[-1] + _STEP / 2:
            kept.append(end)
    return np.array(kept), (np.searchsorted(kept, ends, "right") - 1)[label]


def infer_limits(direction: Array, mag: Array, exposure: Array) -> Array:
    """The magnitude limit in each pixel, which is −∞ where the sky was not observed.

    `exposure` is the share of each pixel's galaxies that the catalogue could hold.
    """
    nside = NSIDE if len(mag) > 0.4 * np.count_nonzero(exposure) else NSIDE // 2
    parts = (NSIDE // nside) ** 2
    exposure, pixel = exposure.reshape(-1, parts).mean(axis=1), pixel_of(direction, nside)
    pairs = borders(nside)[:, (exposure[borders(nside)] > 0).all(axis=0)]
    limits, label = _first_guess(direction, mag, nside)
    for _ in range(_ROUNDS):
        tally, label = _Tally.of(limits, pixel, mag, exposure), label * (exposure > 0)
        assumed, label = tally.rates(label), tally.relabel(label, pairs)
        settled = np.allclose(tally.rates(label), assumed, rtol=0.03)
        limits, label = _refitted(limits, label, pixel, mag)
        if settled and len(limits) == len(assumed):
            return np.repeat(limits[label], parts)
    raise InputError(
        "the redshift survey's footprint and magnitude limits did not converge; give --mag-limit, "
        "to which all of it is complete, or its --survey-depth"
    )


def best_labels(cost: Array, pairs: Index, length: Array, toll: Array, start: Index) -> Index:
    """A label for each node that minimises Σ cost[label, node] + Σ length toll[label, label′].

    The second sum is over `pairs`, of shape (2, pair), and `toll` must be a metric. From `start`,
    each label in turn takes all the nodes that it can gain by, which is a minimum cut (Boykov,
    Veksler & Zabih 2001). The sum falls at every move, so they end; for two labels, at its least.
    """
    nodes = np.arange(cost.shape[1])

    def total(label: Index) -> float:
        return cost[label, nodes].sum() + length @ toll[*label[pairs]]

    label, lowest, turn, idle = start, total(start), 0, 0
    while idle < len(cost):
        new = turn % len(cost)
        first, second = label[pairs]
        neither, only_first, only_second = (
            length * toll[ends] for ends in ((first, second), (new, second), (first, new))
        )
        # Half of each pair's coupling goes either way, which keeps the flow's paths short.
        coupling = (only_first + only_second - neither) / 2
        change = cost[new] - cost[label, nodes]
        for node, alone in zip(pairs, (only_first, only_second), strict=True):
            change += np.bincount(node, alone - neither - coupling, len(nodes))
        moved = np.where(_cheapest_set(change, pairs, coupling), new, label)
        turn, idle = turn + 1, idle + 1
        if (found := total(moved)) < lowest - 1:
            label, lowest, idle = moved, found, 1
    return label


def _cheapest_set(price: Array, pairs: Index, coupling: Array) -> NDArray[np.bool_]:
    """The nodes for which the sum of their `price`, and of the couplings cut, is least."""
    count = len(price)
    source, sink, nodes = count, count + 1, np.arange(count)
    tails = np.r_[pairs[0], pairs[1], np.where(price < 0, source, nodes)]
    heads = np.r_[pairs[1], pairs[0], np.where(price < 0, nodes, sink)]
    capacity = np.rint(_UNITS * np.r_[coupling, coupling, abs(price)]).astype(np.int32)
    used = capacity > 0
    ends = tails[used].astype(np.int32), heads[used].astype(np.int32)
    graph = coo_array((capacity[used], ends), shape=(count + 2,) * 2).tocsr()
    spare = (graph - maximum_flow(graph, source, sink).flow) > 0
    return np.isin(nodes, breadth_first_order(spare, source, return_predecessors=False))


def connected_regions(label: Index, pairs: Index) -> Index:
    """For each node, the number of the connected region of one label that holds it."""
    inner = pairs[:, np.equal(*label[pairs])]
    graph = coo_array((np.ones(inner.shape[1]), tuple(inner)), shape=(len(label),) * 2)
    return connected_components(graph, directed=False)[1]
