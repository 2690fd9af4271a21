"""Friends of friends among one rank's particles.

Space is cut into cells at least a linking length wide, so friends share a cell or lie in adjacent
ones. Each plane of cells is sorted and then swept against itself and the plane below, which keeps
the work in the cache and needs no mesh. All particles in an eighth of a cell are friends. Such a
clique is linked as a whole, so a dense core does not cost the square of its particles.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pecvel.core.jit import inline, kernel
from pecvel.core.progress import track
from pecvel.mesh.grid import Real

Rows = NDArray[np.int32]

_FEW_PAIRS = 32
"""Up to this many pairs between two cliques, trying all is quicker than ruling some out."""


class LinkingCells(NamedTuple):
    """`size`³ cells that fill a periodic `box`, for friends within `length` [Mpc/h]."""

    size: int
    box: float
    length: float


def linking_cells(box: float, length: float) -> LinkingCells:
    """The narrowest cells that will do. A `length` of over a seventh of the box is not allowed."""
    size = int(box / length * (1 - 1e-9))
    if 3**0.5 / 2 * box > size * length:
        raise ValueError(f"an eighth of a cell is no clique for {length:g} in a box of {box:g}")
    return LinkingCells(size, float(box), float(length))


class _Plane(NamedTuple):
    """The cliques of one plane, in order of cell. Clique c has `points[first[c]:first[c + 1]]`."""

    cell: NDArray[np.int64]
    first: Rows
    node: Rows
    points: NDArray[np.float64]


class Forest:
    """The groups among the particles at `position` (n, 3), which all lie in `planes` of `cells`.

    A particle's node is its place in `rows`, which runs through the planes in turn. `parent` leads
    from a node towards its group's root, where it holds minus the group's size.
    """

    def __init__(self, position: Real, cells: LinkingCells, planes: range) -> None:
        self._position, self._cells, self._planes = position, cells, planes
        self.rows, self._starts = _by_plane(position, cells, planes.start, len(planes))
        self.parent = np.empty(0, np.int32)

    def lowest_plane(self) -> Real:
        """The positions of the first nodes, whose friends may belong to the rank below."""
        return self._position[self.rows[: self._starts[1]]]

    def link(self, above: Real, show: bool = False) -> None:
        """Join all friends. `above` is the next rank's `lowest_plane`, and takes the last nodes."""
        self.parent = np.full(len(self.rows) + len(above), -1, np.int32)
        below = None
        for start, stop in track(list(pairwise(self._starts)), "linking", show=show):
            points = self._position.take(self.rows[start:stop], axis=0)
            below = self._link_plane(points, start, 0.0, below)
        across_face = self._planes.stop == self._cells.size
        self._link_plane(above, len(self.rows), self._cells.box * across_face, below)

    def roots(self, nodes: range) -> Rows:
        """The root of each of `nodes`."""
        return _roots(self.parent, nodes.start, nodes.stop)

    def groups(self, pieces: Rows, fewest: int) -> Rows:
        """Each particle's group, or −1 if that has under `fewest` members. It uses up the forest.

        The first groups are those of the roots `pieces`, whatever their size.
        """
        return _number(self.parent, self.rows, pieces, fewest)

    def _link_plane(self, points: Real, start: int, shift: float, below: _Plane | None) -> _Plane:
        cells, bits = self._cells, len(points).bit_length()
        keys = _keys(points, cells, bits)
        keys.sort()
        plane = _Plane(*_cliques(keys, bits, points, cells, shift, int(start), self.parent))
        row = cells.size + 2
        sweeps = [(plane, 0, True), (plane, row, False)]
        sweeps += [(below, offset, False) for offset in (-row, 0, row) if below is not None]
        for other, offset, later_only in sweeps:
            _sweep(plane, other, offset, later_only, cells.length**2, self.parent)
        return plane


@inline
def _half_cell(x: np.float32, cells: LinkingCells) -> int:
    return min(int(np.float64(x) * (2 * cells.size / cells.box)), 2 * cells.size - 1)


@kernel
def planes_of(position: Real, cells: LinkingCells) -> Rows:
    """The plane of cells in which each particle lies."""
    planes = np.empty(len(position), np.int32)
    for row in range(len(position)):
        planes[row] = _half_cell(position[row, 0], cells) >> 1
    return planes


@kernel
def _by_plane(
    position: Real, cells: LinkingCells, lowest: int, planes: int
) -> tuple[Rows, NDArray[np.int64]]:
    """The rows sorted by plane, and where each plane starts among them."""
    starts = np.zeros(planes + 2, np.int64)
    for row in range(len(position)):
        starts[(_half_cell(position[row, 0], cells) >> 1) - lowest + 2] += 1
    starts = np.cumsum(starts)
    rows = np.empty(len(position), np.int32)
    for row in range(len(position)):
        slot = (_half_cell(position[row, 0], cells) >> 1) - lowest + 1
        rows[starts[slot]] = row
        starts[slot] += 1
    return rows, starts[:-1]


@kernel
def _keys(points: Real, cells: LinkingCells, bits: int) -> NDArray[np.int64]:
    """Each point's cell, its eighth of the cell and, in the last `bits`, its index.

    Points in the first cell of y or z have a further key one period on, which makes the plane
    periodic. Rows have a further, empty cell, so that no row's end adjoins the next one's start.
    """
    keys, count, size = np.empty(4 * len(points), np.int64), 0, cells.size
    for index in range(len(points)):
        x, y = _half_cell(points[index, 0], cells), _half_cell(points[index, 1], cells)
        z = _half_cell(points[index, 2], cells)
        eighth = (x & 1) << 2 | (y & 1) << 1 | z & 1
        for images_y in range(1 + (y < 2)):
            for images_z in range(1 + (z < 2)):
                cell = ((y >> 1) + images_y * size) * (size + 2) + (z >> 1) + images_z * size
                keys[count] = (cell << 3 | eighth) << bits | index
                count += 1
    return keys[:count]


@kernel
def _cliques(
    keys: NDArray[np.int64],
    bits: int,
    points: Real,
    cells: LinkingCells,
    shift: float,
    start: int,
    parent: Rows,
) -> tuple[NDArray[np.int64], Rows, Rows, NDArray[np.float64]]:
    """A `_Plane` of the sorted `keys`, moved by `shift` in x. Each clique's nodes are joined."""
    cell, first = np.empty(len(keys) + 1, np.int64), np.empty(len(keys) + 1, np.int32)
    node, placed = np.empty(len(keys), np.int32), np.empty((len(keys), 3))
    count, last, row = 0, -1, cells.size + 2
    for at, key in enumerate(keys):
        clique, index = key >> bits, key & ((1 << bits) - 1)
        placed[at, 0] = points[index, 0] + shift
        placed[at, 1] = points[index, 1] + cells.box * (clique >> 3 >= cells.size * row)
        placed[at, 2] = points[index, 2]
        if _half_cell(points[index, 2], cells) < 2 and (clique >> 3) % row:
            placed[at, 2] += cells.box
        if clique == last:
            _join(parent, _root(parent, node[count - 1]), _root(parent, start + index))
        else:
            cell[count], first[count], node[count] = clique >> 3, at, start + index
            count, last = count + 1, clique
    # A last cell beyond all others ends every search.
    cell[count], first[count] = 2**62, len(keys)
    return cell[: count + 1], first[: count + 1], node[:count], placed


@kernel
def _sweep(
    plane: _Plane, other: _Plane, offset: int, later_only: bool, reach: float, parent: Rows
) -> None:
    """Join each clique to its friends in the three cells of `other` that are `offset` cells on.

    `reach` is the linking length squared.
    """
    cells, firsts, nodes, points = plane
    other_cells, other_firsts, other_nodes, others = other
    begin, one = np.uint64(0), np.uint64(1)
    for a in range(len(nodes)):
        middle = cells[a] + offset
        if later_only:
            begin += one
        while other_cells[begin] < middle - 1:
            begin += one
        if other_cells[begin] > middle + 1:
            continue
        b, root = begin, _root(parent, nodes[a])
        i, i_end = np.uint64(firsts[a]), np.uint64(firsts[a + 1])
        while other_cells[b] <= middle + 1:
            other_root = _root(parent, other_nodes[b])
            if other_root != root:
                j, j_end = np.uint64(other_firsts[b]), np.uint64(other_firsts[b + one])
                if _touch(points, i, i_end, others, j, j_end, reach):
                    root = _join(parent, root, other_root)
            b += one


@inline
def _touch(
    points: NDArray[np.float64],
    start: np.uint64,
    stop: np.uint64,
    others: NDArray[np.float64],
    other_start: np.uint64,
    other_stop: np.uint64,
    reach: float,
) -> bool:
    """Whether any of some `points` is a friend of any of some `others`."""
    x0 = y0 = z0 = x1 = y1 = z1 = 0.0
    many = (stop - start) * (other_stop - other_start) > _FEW_PAIRS
    if many:
        x0 = y0 = z0 = np.inf
        x1 = y1 = z1 = -np.inf
        for j in range(other_start, other_stop):
            x0, y0, z0 = min(x0, others[j, 0]), min(y0, others[j, 1]), min(z0, others[j, 2])
            x1, y1, z1 = max(x1, others[j, 0]), max(y1, others[j, 1]), max(z1, others[j, 2])
    for i in range(start, stop):
        x, y, z = points[i, 0], points[i, 1], points[i, 2]
        if many and _gap(x, x0, x1) ** 2 + _gap(y, y0, y1) ** 2 + _gap(z, z0, z1) ** 2 > reach:
            continue
        for j in range(other_start, other_stop):
            if (x - others[j, 0]) ** 2 + (y - others[j, 1]) ** 2 + (z - others[j, 2]) ** 2 <= reach:
                return True
    return False


@inline
def _gap(x: float, low: float, high: float) -> float:
    return max(low - x, x - high, 0.0)


@inline
def _root(parent: Rows, node: int) -> int:
    # Unsigned indices spare Numba's test for negative ones.
    root = np.int64(node)
    while parent[np.uint64(root)] >= 0:
        root = parent[np.uint64(root)]
    if root != node:
        parent[np.uint64(node)] = root
    return root  # type: ignore[return-value]


@inline
def _join(parent: Rows, a: int, b: int) -> int:
    """Hang the smaller of two roots' trees from the larger, and return its root."""
    if parent[a] > parent[b]:
        a, b = b, a
    if a != b:
        parent[a] += parent[b]
        parent[b] = a
    return a


@kernel
def _roots(parent: Rows, start: int, stop: int) -> Rows:
    roots = np.empty(stop - start, np.int32)
    for node in range(start, stop):
        roots[node - start] = _root(parent, node)
    return roots


@kernel
def _number(parent: Rows, rows: Rows, pieces: Rows, fewest: int) -> Rows:
    # A root's size gives way to −2 − its group, which still marks it as a root.
    for root in pieces:
        parent[root] = -1
    count = len(pieces)
    for node in range(len(parent)):
        if parent[node] <= -fewest:
            parent[node], count = -2 - count, count + 1
        elif parent[node] < 0:
            parent[node] = -1
    for number, root in enumerate(pieces):
        parent[root] = -2 - number
    groups = np.empty(len(rows), np.int32)
    for node, row in enumerate(rows):
        groups[row] = -2 - parent[_root(parent, node)]
    return groups
