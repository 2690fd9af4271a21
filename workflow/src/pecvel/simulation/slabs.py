"""A mesh divided among MPI ranks: its ghost planes, and an FFT that never holds a whole spectrum.

A field is kept half transformed: this rank's x planes, each in Fourier space along y and z.
`SlabFFT.apply` finishes the transform a few ky rows at a time, lets the caller act on the
modes, and turns them back while they are still in the cache.
"""

from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from typing import Any

import ducc0
import numpy as np
from mpi4py import MPI

from pecvel.mesh.cloud import ABOVE, BELOW, Slab
from pecvel.mesh.grid import Complex, Grid, Real
from pecvel.simulation.limits import check_ranks

_BLOCK_BYTES = 2**20

Pieces = list[tuple[slice, Complex]]
Operation = Callable[..., Iterable[Complex]]
"""(rows, *blocks) → blocks. A block is the modes [all kx, ky in the slice `rows`, all kz]."""


class Slabs:
    """Consecutive planes of `grid` for each rank; their numbers differ by one at most."""

    def __init__(self, comm: MPI.Intracomm, grid: Grid) -> None:
        check_ranks(comm.size, grid.size)
        self.comm = comm
        self.grid = grid
        bounds = [rank * grid.size // comm.size for rank in range(comm.size + 1)]
        self.shares = [range(*pair) for pair in pairwise(bounds)]
        self.planes = self.shares[comm.rank]
        self.owner = np.repeat(np.arange(comm.size, dtype=np.int16), np.diff(bounds))
        self._up, self._down = (comm.rank + 1) % comm.size, (comm.rank - 1) % comm.size

    def fold_ghosts(self, slab: Slab) -> None:
        """Hand what was deposited above this slab to the rank that owns that plane."""
        arriving = np.empty_like(slab.padded[0])
        self.comm.Sendrecv(slab.padded[-ABOVE], self._up, recvbuf=arriving, source=self._down)
        slab.own[0] += arriving

    def fill_ghosts(self, slab: Slab) -> None:
        """Copy the neighbours' outer planes into this slab's ghost planes."""
        mesh, own = slab.padded, slab.own
        self.comm.Sendrecv(own[-BELOW:], self._up, recvbuf=mesh[:BELOW], source=self._down)
        self.comm.Sendrecv(own[:ABOVE], self._down, recvbuf=mesh[-ABOVE:], source=self._up)


class SlabFFT:
    """Transforms on the slabs of one grid. There and back multiplies a field by size³."""

    def __init__(self, slabs: Slabs) -> None:
        self._slabs = slabs
        size = slabs.grid.size
        self._shape = (len(slabs.planes), size, size // 2 + 1)
        self._rows_at_once = max(_BLOCK_BYTES // (8 * size * self._shape[2]), 1)

    def empty(self) -> Complex:
        """Room for one half-transformed field."""
        return np.empty(self._shape, np.complex64)

    def overlay(self, slab: Slab) -> Complex:
        """Room for a half-transformed field in the memory of `slab`, plane on plane."""
        planes, rows, modes = self._shape
        memory = slab.own.reshape(planes, -1)[:, : 2 * rows * modes]
        return memory.view(np.complex64).reshape(self._shape)

    @staticmethod
    def to_modes(plane: Real) -> Complex:
        """The transform of one x plane along y and z."""
        return ducc0.fft.r2c(plane)

    @staticmethod
    def to_plane(modes: Complex, out: Real | None = None) -> Real:
        """The inverse of `to_modes`, unscaled. It destroys `modes`."""
        return ducc0.fft.c2r(
            modes, lastsize=len(modes), forward=False, out=out, allow_overwriting_input=True
        )

    def apply(
        self, operation: Operation, sources: Sequence[Complex], targets: Sequence[Complex]
    ) -> None:
        """Set `targets` to `operation` of the modes of `sources`. A target may be a source."""
        shares, step = self._slabs.shares, self._rows_at_once
        for start in range(0, max(map(len, shares)), step):
            parts = [share[start : start + step] for share in shares]
            rows = [slice(part.start, max(part.start, part.stop)) for part in parts]
            blocks = [_along_x(self._collect(source, rows), True) for source in sources]
            results = operation(rows[self._slabs.comm.rank], *blocks)
            for block, target in zip(results, targets, strict=True):
                self._spread(_along_x(block, False), target, rows)

    def _messages(self, rows: list[slice], block: Complex) -> tuple[list[Any], list[Any], Pieces]:
        """For Alltoallv: the other ranks' parts of `block`, and a buffer for their `rows` of our
        planes, with its piece for each. Our own part is copied directly, and not through MPI."""
        planes, _, modes = self._shape
        rank, shares = self._slabs.comm.rank, self._slabs.shares
        others = [other != rank for other in range(len(shares))]
        in_block = [len(share) * block[0].size for share in shares]
        starts = [share.start * block[0].size for share in shares]
        in_planes = np.multiply(
            [planes * (part.stop - part.start) * modes for part in rows], others
        )
        buffer, ends = np.empty(in_planes.sum(), np.complex64), np.cumsum(in_planes)
        pieces = [
            (part, buffer[end - count : end].reshape(planes, -1, modes))
            for part, count, end in zip(rows, in_planes, ends, strict=True)
            if count
        ]
        return [block, (np.multiply(in_block, others), starts)], [buffer, in_planes], pieces

    def _collect(self, field: Complex, rows: list[slice]) -> Complex:
        own, mine = self._slabs.planes, field[:, rows[self._slabs.comm.rank]]
        block = np.empty((self._shape[1], *mine.shape[1:]), np.complex64)
        in_block, in_planes, pieces = self._messages(rows, block)
        for part, piece in pieces:
            piece[...] = field[:, part]
        block[own.start : own.stop] = mine
        self._slabs.comm.Alltoallv(in_planes, in_block)
        return block

    def _spread(self, block: Complex, field: Complex, rows: list[slice]) -> None:
        own = self._slabs.planes
        in_block, in_planes, pieces = self._messages(rows, block)
        self._slabs.comm.Alltoallv(in_block, in_planes)
        field[:, rows[self._slabs.comm.rank]] = block[own.start : own.stop]
        for part, piece in pieces:
            field[:, part] = piece


def _along_x(block: Complex, forward: bool) -> Complex:
    return ducc0.fft.c2c(block, axes=(0,), forward=forward, out=block) if block.size else block
