import os

import pytest
from hypothesis import settings

os.environ["TQDM_DISABLE"] = "1"
settings.register_profile("quick", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def comm():
    from mpi4py import MPI

    return MPI.COMM_WORLD


@pytest.fixture(scope="session")
def linear_power():
    """The Planck 2018 result of the first stage."""
    from pecvel.stages import linear_power

    return linear_power.run(linear_power.Settings())
