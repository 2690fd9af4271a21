"""What can only be seen by starting several ranks."""

import json
import sys
from pathlib import Path

import numpy as np
import pytest
import xarray as xr

from support import periodic, succeeds, write_power_table

pytestmark = pytest.mark.ranks
SIDE, BOX = 22, 44.0


def on_ranks(ranks, *arguments):
    return succeeds("mpiexec", "-n", ranks, sys.executable, "-m", "mpi4py", *arguments)


def test_the_collective_tests_pass_on_three_ranks():
    folder = Path(__file__).parent
    # More ranks than cores make every message slow, so the longest runs are left to one rank.
    choice = "not test_ranks and not large_scales and not scatters"
    on_ranks(3, "-m", "pytest", "-qx", "-p", "no:cacheprovider", "-k", choice, folder)


@pytest.fixture(scope="module")
def simulate(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ranks")
    table = write_power_table(folder / "power.txt")

    def run(ranks):
        options = ("--particles", SIDE, "--box", BOX, "--seed", 7, "--power-table", table)
        succeeds("pecvel", "simulate", *options, "--ranks", ranks, "--out", folder / "out.nc")
        return xr.load_dataset(folder / "out.nc")

    return run


@pytest.fixture(scope="module")
def serial(simulate):
    return simulate(1).sortby("id")


@pytest.mark.parametrize("ranks", [2, 3, 4])
def test_a_seed_gives_one_universe_on_any_ranks(simulate, serial, ranks):
    parallel = simulate(ranks).sortby("id")
    np.testing.assert_array_equal(parallel["id"], np.arange(SIDE**3))
    offset = periodic((parallel["position"] - serial["position"]).values, BOX)
    assert np.sqrt(np.mean(np.sum(offset**2, axis=1))) < 1e-3 * BOX / SIDE
    assert float((parallel["velocity"] - serial["velocity"]).std()) < 0.1


def test_a_run_repeats_bit_for_bit(simulate):
    xr.testing.assert_identical(simulate(2), simulate(2))


PEAK_MEMORY = """
import sys, tracemalloc
from mpi4py import MPI
from pecvel.core import storage
from pecvel.stages import initial_conditions, linear_power, simulation

storage.CHUNK_ROWS = 2**14
power = linear_power.run(linear_power.Settings(power_table=sys.argv[1] + "/power.txt"))
for particles in (16, 128):
    tracemalloc.stop()
    if particles == 128:
        tracemalloc.start()
    lattice = initial_conditions.Settings(particles=particles)
    initial_conditions.run(lattice, power, seed=1).save(sys.argv[1] + "/start.nc")
    MPI.COMM_WORLD.Barrier()
    with storage.read(sys.argv[1] + "/start.nc") as start:
        simulation.run(simulation.Settings(steps=2), start).save(sys.argv[1] + "/end.nc")
peaks = MPI.COMM_WORLD.gather(tracemalloc.get_traced_memory()[1])
if peaks:
    print(peaks)
"""


def test_memory_per_rank_falls_with_ranks_from_initial_conditions_to_output(tmp_path):
    write_power_table(tmp_path / "power.txt")
    two, four = (json.loads(on_ranks(n, "-c", PEAK_MEMORY, tmp_path).stdout) for n in (2, 4))
    assert max(four) < 0.6 * max(two)
    assert max(four) < 1.15 * min(four)
