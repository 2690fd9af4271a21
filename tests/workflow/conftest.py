import pytest

from project import Project, copy_source
from support import ROOT, write_power_table


@pytest.fixture(scope="session")
def code(tmp_path_factory):
    copy = copy_source(tmp_path_factory.mktemp("workflow") / "the code")
    # Kernels are cached under the hash of their code, so the copy need not compile them again.
    for package in ROOT.glob("workflow/src/**/__init__.py"):
        cache = package.with_name("__pycache__")
        cache.mkdir(exist_ok=True)
        (copy / cache.relative_to(ROOT)).symlink_to(cache)
    return copy


@pytest.fixture(scope="session")
def project(code):
    """The whole workflow, finished, with a small simulation."""
    project = Project(code, code.with_name("the work"))
    project.run()
    return project


@pytest.fixture
def tiny(code, tmp_path):
    """A project that has run nothing yet, and whose simulation costs next to nothing."""
    settings = {
        "run": "tiny",
        "ranks": 1,
        "cosmology": {"power_table": str(write_power_table(tmp_path / "power.txt"))},
        "initial_conditions": {"particles": 32, "box": 300.0},
        "simulation": {"steps": 2},
        "placement": {"mesh": 16},
    }
    return Project(code, tmp_path / "work", settings)
