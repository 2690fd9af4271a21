import numpy as np
import pytest

from pecvel.simulation.gravity import force_slabs
from pecvel.simulation.particles import Particles, drift, migrate

SIDE, BOX = 16, 32.0


@pytest.mark.parametrize("crowding", [1, 0.5, 0.01])
@pytest.mark.parametrize("all_on_one_rank", [False, True])
def test_every_particle_reaches_its_owner_intact(comm, crowding, all_on_one_rank):
    rng = np.random.default_rng(3)
    position = np.float32(rng.uniform(0, BOX * crowding, (SIDE**3, 3)))
    everyone = {"position": position, "velocity": -position, "id": np.arange(SIDE**3)}
    holder = (comm.size - 1) if all_on_one_rank else rng.integers(comm.size, size=SIDE**3)
    mine = np.broadcast_to(holder == comm.rank, SIDE**3)
    particles, slabs = Particles(comm, SIDE, BOX, 1.0), force_slabs(comm, SIDE, BOX)
    particles.append({name: column[mine] for name, column in everyone.items()})

    migrate(particles, slabs)

    planes = np.rint(position[:, 0] / 2).astype(int) % SIDE
    owned = np.flatnonzero(np.isin(planes, slabs.planes))
    np.testing.assert_array_equal(np.sort(particles["id"]), owned)
    for name, column in everyone.items():
        np.testing.assert_array_equal(particles[name], column[particles["id"]])


@pytest.mark.parametrize(("x", "expected"), [(-1e-9, 0), (32, 0), (-1, 31), (97, 1), (5, 5)])
def test_a_drift_never_returns_the_far_face(x, expected):
    position = np.zeros(1, np.float32)
    drift(position, np.float32([x]), np.float32(1), np.float32(BOX))
    assert position[0] == expected
