"""The counts and indices of simulations far too large to run here."""

from types import SimpleNamespace

import numpy as np
import pytest

from pecvel.mesh import cloud
from pecvel.mesh.grid import Grid
from pecvel.simulation.limits import cluster_ranks, id_bytes, most_ranks
from pecvel.simulation.slabs import SlabFFT, Slabs

LARGEST_MPI_COUNT = 2**31 - 1


@pytest.mark.parametrize("side", [512, 1024, 1624, 1626, 2048, 8192])
def test_the_last_id_fits_its_type(side):
    # The sum that the initial conditions form for the last particle of the last plane.
    within = np.array([side**2 - 1], f"u{id_bytes(side)}")
    assert int((within + (side - 1) * side**2)[0]) == side**3 - 1


@pytest.mark.parametrize("size", [1024, 2048, 8192])
@pytest.mark.parametrize("choose", [lambda _: 1, lambda _: 7, cluster_ranks, most_ranks])
def test_messages_fit_mpis_counts(size, choose):
    ranks = choose(size)
    slabs = Slabs(SimpleNamespace(size=ranks, rank=ranks - 1), Grid(size, 1000.0))
    assert np.array_equal(slabs.owner[slabs.planes], [ranks - 1] * len(slabs.planes))
    fft = SlabFFT(slabs)
    rows = [slice(share.start, share.start + fft._rows_at_once) for share in slabs.shares]
    block = np.broadcast_to(np.complex64(0), (size, fft._rows_at_once, size // 2 + 1))
    (_, (counts, starts)), (buffer, _), _ = fft._messages(rows, block)
    sent, received = buffer.size, max(block.size, *np.add(counts, starts))
    assert received >= size * (size // 2 + 1)
    ghosts = cloud.ABOVE * int(cloud.layout_of(slabs.grid).plane)
    assert max(sent, received, ghosts) <= LARGEST_MPI_COUNT


@pytest.mark.parametrize("size", [1024, 2048, 8192])
def test_the_last_cell_of_a_whole_mesh_has_its_exact_index(size):
    position, clouds = np.full(3, size - 0.5, np.float32), cloud.empty_clouds()
    cloud.locate(position, cloud.layout_of(Grid(size, float(size))), clouds)
    side, node = size + cloud.BELOW + cloud.ABOVE, size - 1 + cloud.BELOW
    expected = (node * side + node) * side + node
    assert clouds.corner[0] == expected
