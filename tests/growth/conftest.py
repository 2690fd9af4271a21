import pytest

from pecvel.growth import survey_gravity
from pecvel.mocks.survey_pairs import survey_pairs


@pytest.fixture(scope="session")
def surveys(snapshot):
    """One observer's distance catalogue and redshift survey."""
    return next(survey_pairs(snapshot, 1, (5000, 14_000), 150.0, 0.0, 5))


@pytest.fixture(scope="session")
def grid(surveys):
    return survey_gravity(surveys[1])
