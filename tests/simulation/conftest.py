"""Every test here but those of test_ranks.py is collective, and passes on any number of ranks."""

import numpy as np
import pytest

from pecvel.mesh.grid import Grid
from pecvel.simulation.slabs import SlabFFT, Slabs


class Lattice:
    """Whole arrays on every rank, to and from their distributed forms."""

    def __init__(self, comm, size, box):
        self.grid = Grid(size, box)
        self.slabs = Slabs(comm, self.grid)
        self.q = np.stack(np.meshgrid(*[self.grid.nodes()] * 3, indexing="ij"), axis=-1)

    def scatter(self, field):
        modes = np.fft.rfft2(field[self.slabs.planes], norm="forward")
        return modes.astype(np.complex64)

    def gather(self, field):
        planes = [SlabFFT.to_plane(modes.copy()) for modes in field]
        return np.concatenate(self.slabs.comm.allgather(planes))

    def column(self, particles, name):
        """A column of all particles, indexed by lattice site."""
        ids, values = (np.concatenate(particles.comm.allgather(particles[n])) for n in ("id", name))
        np.testing.assert_array_equal(np.sort(ids), np.arange(self.grid.size**3))
        return values[np.argsort(ids)].reshape(self.q.shape).astype(float)

    def displacement(self, particles):
        box = self.grid.box
        return (self.column(particles, "position") - self.q + box / 2) % box - box / 2


@pytest.fixture
def lattice(comm):
    return lambda size, box: Lattice(comm, size, box)
