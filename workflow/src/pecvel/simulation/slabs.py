"""The division of a mesh among MPI ranks, and the exchange of its ghost planes."""

from itertools import pairwise

import numpy as np
from mpi4py import MPI

from pecvel.mesh.cloud import ABOVE, BELOW, Slab
from pecvel.mesh.grid import Grid
from pecvel.simulation.limits import check_ranks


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
