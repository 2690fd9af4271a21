"""The division of a graph into regions that best trades their fit against their borders."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import breadth_first_order, connected_components, maximum_flow

from pecvel.core.checks import Array, Index

_UNITS = 50
"""To one unit of cost, since SciPy's flows are integers."""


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
