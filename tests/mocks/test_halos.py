"""The halo finder, against SciPy and on several ranks, and the mass function."""

import json
import os
import sys

import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import quad

from pecvel.core.settings import Model
from pecvel.cosmology.power import Spectrum
from pecvel.errors import InputError
from pecvel.mocks.halos.calls import find_halos
from pecvel.mocks.halos.mass_function import fitted_abundance, mass_function
from pecvel.stages import initial_conditions, simulation
from plain_halos import DENSITY, OMEGA_M, check_against_scipy, clumpy, snapshot_at
from support import ROOT, refusal, succeeds

ALL = {"field_density": 1e30}


@given(st.integers(600, 3000), st.floats(0.5, 3000), st.integers(0, 2**32))
def test_the_halos_are_scipys(count, box, seed):
    snapshot = clumpy(count, box, seed)
    check_against_scipy(find_halos(snapshot, **ALL), snapshot)


@pytest.mark.parametrize(("gap", "sizes"), [(0.999, [39]), (1.001, [20])])
@pytest.mark.parametrize("direction", [(1, 0, 0), (0, 1, 0), (0, 0, 1), (1, -1, 1), (-1, 1, 1)])
def test_friends_lie_within_a_fifth_of_the_spacing_and_a_halo_has_twenty(direction, gap, sizes):
    step = np.array(direction) / np.linalg.norm(direction) * gap * 0.2 * 10 / 41 ** (1 / 3)
    places = [-step / 2, step / 2, [2, 2, 2], [8, 8, 8]]
    snapshot = snapshot_at(np.repeat(places, [20, 19, 1, 1], axis=0), 10.0)
    assert find_halos(snapshot)["particles"].values.tolist() == sizes


def test_a_box_may_have_no_halo_or_no_field(tmp_path):
    spread = snapshot_at(np.indices((3, 3, 3)).reshape(3, -1).T, 3.0)
    # A finder that tried every pair in a cell would take minutes over this heap on a corner.
    heap = snapshot_at(np.repeat([[-1e-4] * 3, [1e-4] * 3], 200_000, axis=0), 3.0)
    assert find_halos(spread, **ALL).sizes == {"halo": 0, "field": 27, "component": 3}
    assert find_halos(heap, **ALL).sizes == {"halo": 1, "field": 0, "component": 3}


def test_the_field_is_a_fair_sample_that_does_not_depend_on_the_order_of_rows():
    snapshot = clumpy(40_000, 50.0, seed=1)
    whole, halos = find_halos(snapshot, **ALL), find_halos(snapshot)
    xr.testing.assert_identical(halos, find_halos(snapshot.isel(particle=slice(None, None, -1))))
    assert halos.sizes["field"] == pytest.approx(0.04 * 50**3, rel=0.04)
    assert halos.attrs["field_share"] == pytest.approx(0.04 * 50**3 / whole.sizes["field"])
    assert halos.attrs["field_fraction"] == whole.sizes["field"] / 40_000
    assert np.isin(halos["field_id"], whole["field_id"]).all()
    assert float(halos["field_id"].mean()) == pytest.approx(2**39, rel=0.03)


def test_repeated_ids_are_refused():
    snapshot = clumpy(1000, 10.0, seed=1)
    with pytest.raises(InputError, match="several particles have the id"):
        find_halos(snapshot.assign(id=snapshot["id"] % 500), **ALL)


@pytest.mark.parametrize("factor", [1e-3, 0.7, 1 / 0.7])
def test_particles_that_do_not_fill_their_box_are_refused(factor):
    snapshot = clumpy(1000, 10.0, seed=1)
    with pytest.raises(InputError, match=r"the snapshot: its positions span .* the box is 10 "):
        find_halos(snapshot.assign(position=factor * snapshot["position"]))


@pytest.mark.parametrize("side", [4, 6, 8, 12])
def test_a_coarse_lattice_fills_its_box(side):
    lattice = snapshot_at(np.indices([side] * 3).reshape(3, -1).T, float(side))
    assert find_halos(lattice, **ALL).sizes["field"] == side**3


ON_RANKS = """
import tracemalloc
import numpy as np, xarray as xr
from mpi4py import MPI
from pecvel.core import storage
storage.CHUNK_ROWS = 2**12
from pecvel.mocks.halos.calls import find_halos
from plain_halos import check_against_scipy, clumpy, snapshot_at

world, peaks = MPI.COMM_WORLD, []
snapshots = [clumpy(4200 + 3000 * seed, 33.3, seed) for seed in range(3)]
heap = np.random.default_rng(1).normal(5, 0.2, (5000, 3))
snapshots.append(snapshot_at(np.r_[heap, [[1, 1, 1], [33, 33, 33]]], 33.3))
large = snapshot_at(np.random.default_rng(2).uniform(0, 60, (200_000, 3)), 60.0)
for size in (1, 2, 3):
    comm = world.Split(world.rank < size)
    if world.rank < size:
        found = [find_halos(snapshot, field_density=1e9, comm=comm) for snapshot in snapshots]
        tracemalloc.start()
        found.append(find_halos(large, comm=comm))
        peaks.append(comm.allreduce(tracemalloc.get_traced_memory()[1], MPI.MAX))
        tracemalloc.stop()
    if world.rank == 0:
        serial = found if size == 1 else serial
        list(map(xr.testing.assert_identical, found, serial))
if world.rank == 0:
    list(map(check_against_scipy, found, snapshots))
    print(peaks)
"""


@pytest.mark.ranks
def test_one_to_three_ranks_find_the_same_halos_and_share_the_memory():
    paths = os.pathsep.join(filter(None, (str(ROOT / "tests"), os.environ.get("PYTHONPATH"))))
    line = ("-n", 3, sys.executable, "-m", "mpi4py", "-c", ON_RANKS)
    peaks = json.loads(succeeds("mpiexec", *line, env=os.environ | {"PYTHONPATH": paths}).stdout)
    assert all(peak < 1.3 * peaks[0] / ranks for ranks, peak in enumerate(peaks, 1)), peaks


@pytest.mark.ranks
def test_the_command_writes_what_the_call_returns_and_spares_its_input(tmp_path):
    path, out = tmp_path / "snapshot.nc", tmp_path / "halos.nc"
    snapshot = clumpy(3000, 20.0, seed=2).drop_vars("id")
    # In this order, neither rank reads particles from all of the box.
    snapshot.isel(particle=np.argsort(snapshot["position"].values[:, 1])).to_netcdf(path)
    succeeds("pecvel", "halos", path, "--out", out, "--ranks", 2, "--field-density", 0.1)
    xr.testing.assert_equal(xr.load_dataset(out), find_halos(path, field_density=0.1))
    assert "would overwrite an input" in refusal("pecvel", "halos", path, "--out", path)


def test_the_fit_integrates_to_its_closed_form_for_a_power_law():
    k = np.geomspace(1e-4, 1e4, 50)
    spectrum = Spectrum(k, 0.8**2 / Spectrum(k, k**-2).sigma(8) ** 2 * k**-2)

    def per_ln_mass(ln_mass):
        sigma = 0.8 * (np.exp(ln_mass) / (4 / 3 * np.pi * 8**3 * DENSITY)) ** (-1 / 6)
        shape = 0.282 * ((1.406 / sigma) ** 2.163 + 1) * np.exp(-1.21 / sigma**2)
        return shape * DENSITY / np.exp(ln_mass) / 6

    edges = np.array([1e12, 1e14, 1e15])
    expected = [quad(per_ln_mass, *np.log(edges[i : i + 2]))[0] for i in range(2)]
    np.testing.assert_allclose(
        fitted_abundance(edges, spectrum, OMEGA_M, a=1 + 1e-9), expected, rtol=2e-3
    )


def test_a_simulation_has_the_published_number_of_halos(linear_power):
    lattice = initial_conditions.Settings(particles=96, box=100, fixed_amplitude=True)
    start = initial_conditions.run(lattice, linear_power, seed=1)
    halos = find_halos(simulation.run(simulation.Settings(steps=20, mesh_factor=2), start))
    heavy = mass_function(Model(), halos, linear_power).sel(mass=slice(1e13, None)).sum()
    assert heavy["count"] == (halos["mass"] > 1e13).sum() > 400
    assert float(heavy["count"] / heavy["expected_corrected"]) == pytest.approx(1, abs=0.15)
