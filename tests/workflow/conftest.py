import pytest

from project import Project, copy_source
from support import write_power_table


@pytest.fixture(scope="session")
def code(tmp_path_factory):
    return copy_source(tmp_path_factory.mktemp("workflow") / "the code")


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
