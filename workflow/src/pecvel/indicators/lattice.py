"""Where to integrate, so that a million objects cost only a few thousand integrals.

An integral against a Gaussian kernel is smooth in the kernel's centre and width, however rough
the integrand. So a large sample is integrated on a lattice of the two, and interpolated.
"""

from collections.abc import Iterator

import numpy as np

from pecvel.core.checks import Array, Index

_NODES_PER_WIDTH = 16
_LN_WIDTH_STEP = 0.05
# Objects interpolated at a time: few enough for the temporaries to stay in cache.
_CHUNK = 16384


class ObjectNodes:
    """One integral per object; the nodes are the objects, with similar kernels together."""

    def __init__(self, centre: Array, width: Array) -> None:
        order = np.lexsort((centre, np.round(2 * np.log2(width))))
        self.centre, self.width = centre[order], width[order]
        self._node = np.argsort(order)

    def interpolate(self, values: Array) -> Array:
        """Each object's value, from one value per node."""
        return values[self._node]

    def choose(self, rng: np.random.Generator) -> Index:
        """Each object's node."""
        return self._node


class LatticeNodes:
    """Levels of geometrically spaced width, each with evenly spaced centres.

    Only nodes that some object needs are kept: the others may lie where there is no support.
    """

    def __init__(self, centre: Array, width: Array) -> None:
        self._objects = centre
        self._shared_width = width.min() == width.max()
        margin = 0 if self._shared_width else 1
        self._level = np.log(width / width.min()) / _LN_WIDTH_STEP + margin
        levels = np.arange(int(self._level.max()) + 2 * margin + 1)
        widths = width.min() * np.exp((levels - margin) * _LN_WIDTH_STEP)
        self._step = widths / _NODES_PER_WIDTH
        self._origin = centre.min() - 1.5 * self._step
        sizes = (np.ptp(centre) / self._step).astype(np.intp) + 6
        self._first = np.cumsum(sizes) - sizes

        used = np.zeros(sizes.sum(), dtype=bool)
        for chunk, level, _ in self._levels():
            used[self._position(chunk, level).astype(np.intp)] = True
        used = used | np.roll(used, -1) | np.roll(used, 1) | np.roll(used, 2)
        self._node = np.cumsum(used) - 1
        slots = np.flatnonzero(used)
        level = np.searchsorted(self._first, slots, side="right") - 1
        self.centre = self._origin[level] + (slots - self._first[level]) * self._step[level]
        self.width = widths[level]

    def interpolate(self, values: Array) -> Array:
        """Each object's value, cubic in centre and in ln width, from one value per node."""
        result = np.zeros(self._objects.size)
        for chunk, level, share in self._levels():
            position = self._position(chunk, level)
            slot = position.astype(np.intp)
            node = self._node[slot]
            weights = _cubic_weights(position - slot)
            result[chunk] += share * sum(w * values[node + k] for k, w in enumerate(weights, -1))
        return result

    def choose(self, rng: np.random.Generator) -> Index:
        """A random neighbouring node for each object, at the object's own place on average.

        Drawing from that node's distribution inflates a variance by about 0.1% at most.
        """
        size = self._objects.size
        level = (self._level + rng.random(size)).astype(np.intp)
        return self._node[(self._position(slice(None), level) + rng.random(size)).astype(np.intp)]

    def _position(self, chunk: slice, level: Index) -> Array:
        return self._first[level] + (self._objects[chunk] - self._origin[level]) / self._step[level]

    def _levels(self) -> Iterator[tuple[slice, Index, Array | float]]:
        """For each chunk of objects, the levels that surround them and those levels' weights."""
        for start in range(0, self._objects.size, _CHUNK):
            chunk = slice(start, start + _CHUNK)
            level = self._level[chunk].astype(np.intp)
            if self._shared_width:
                yield chunk, level, 1.0
                continue
            for offset, share in enumerate(_cubic_weights(self._level[chunk] - level), -1):
                yield chunk, level + offset, share


def integration_nodes(centre: Array, width: Array) -> ObjectNodes | LatticeNodes:
    """Whichever of the two needs fewer integrals, for flat arrays of centres and widths."""
    if centre.size > 256 and (lattice := LatticeNodes(centre, width)).centre.size < centre.size:
        return lattice
    return ObjectNodes(centre, width)


def _cubic_weights(t: Array) -> tuple[Array, ...]:
    """Lagrange weights of the nodes at −1, 0, 1 and 2 for a point at `t`."""
    inner, outer = t * (t - 1) / 6, (t + 1) * (t - 2) / 2
    return inner * (2 - t), outer * (t - 1), -outer * t, inner * (t + 1)
