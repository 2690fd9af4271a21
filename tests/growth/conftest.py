import pytest

from pecvel.fields.gravity.prediction import make_gravity
from pecvel.fields.gravity.settings import GravitySettings
from pecvel.mocks.survey_pairs import survey_pairs
from pecvel.stages import initial_conditions, simulation


@pytest.fixture(scope="session")
def snapshot(linear_power):
    lattice = initial_conditions.Settings(particles=96, box=300.0)
    start = initial_conditions.run(lattice, linear_power, seed=5)
    return simulation.run(simulation.Settings(), start).load()


@pytest.fixture(scope="session")
def surveys(snapshot):
    """One observer's distance catalogue and redshift survey."""
    return next(survey_pairs(snapshot, 1, (5000, 14_000), 150.0, 0.0, 5))


@pytest.fixture(scope="session")
def grid(surveys, linear_power):
    return make_gravity(GravitySettings(), surveys[1], linear_power)
