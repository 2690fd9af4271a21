import functools
import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor

import pytest
from hypothesis import settings

os.environ["TQDM_DISABLE"] = "1"
# Two workers share two cores, so neither BLAS's idle threads nor MPICH's waiting ranks may spin.
os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"
os.environ["MPIR_CVAR_CH4_PROGRESS_THROTTLE"] = "1"
settings.register_profile("quick", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("quick")

_BY_FOLDER = {
    "prediction": "prediction",
    "growth": "growth",
    "paper": "paper",
    "manual": "manual",
    "released": "manual",
}
"""The group of each folder whose tests share fixtures that are slow to make."""
_LONGEST = ("ranks", "growth", "manual")


def _group(item):
    """The name of the tests that run on one worker with `item`: by default, those of its file."""
    if item.get_closest_marker("ranks") or "project" in item.fixturenames:
        return "ranks"
    folder = item.path.parent.name
    return _BY_FOLDER.get(folder, f"{folder}/{item.path.stem}")


def _turn(group):
    """Long groups start first, so that the workers finish together."""
    if group in _LONGEST:
        return _LONGEST.index(group)
    return len(_LONGEST) + (not group.startswith(("workflow/", "reconstruct/", "mocks/")))


def pytest_collection_modifyitems(items):
    for item in items:
        item.add_marker(pytest.mark.xdist_group(_group(item)))
    items.sort(key=lambda item: _turn(_group(item)))


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    """The workers and their commands share kept spectra, and leave the user's cache alone."""
    folder = tmp_path_factory.getbasetemp()
    shared = folder.parent if "PYTEST_XDIST_WORKER" in os.environ else folder
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(shared / "cache"))
        yield


@pytest.fixture(scope="session")
def comm():
    from mpi4py import MPI

    return MPI.COMM_WORLD


@pytest.fixture(scope="session")
def linear_power():
    """The Planck 2018 result of the first stage."""
    from pecvel.stages import linear_power

    return linear_power.run(linear_power.Settings())


@pytest.fixture(scope="session")
def snapshot(linear_power):
    from pecvel.stages import initial_conditions, simulation

    lattice = initial_conditions.Settings(particles=96, box=300.0)
    start = initial_conditions.run(lattice, linear_power, seed=5)
    return simulation.run(simulation.Settings(), start).load()


@pytest.fixture(scope="session")
def stand_ins(tmp_path_factory, snapshot, linear_power):
    from stand_ins import StandIns

    return StandIns(tmp_path_factory.mktemp("stand-ins"), snapshot, linear_power)


@pytest.fixture(scope="session")
def planner():
    """One process for many dry runs, so that Snakemake is imported once."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as executor:
        yield executor


@pytest.fixture
def reader(stand_ins, planner, tmp_path, monkeypatch):
    """Makes a reader of the manual's examples, in an empty folder."""
    from examples import Reader

    monkeypatch.chdir(tmp_path)
    return functools.partial(Reader, stand_ins, planner, monkeypatch)
