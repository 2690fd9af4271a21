import numpy as np
import pytest

from pecvel.core import storage
from sky import gaussian_survey, solve

PLAIN = {"sigma_v": 200, "zero_point_drift": 0, "error_scale": 1, "outlier_share": 0}


@pytest.fixture(scope="session")
def galaxies():
    """Of one Gaussian flow: the first 1200 make the map, and the others are for predicting."""
    return gaussian_survey(2700, seed=3, mu_err=0.15)[0]


@pytest.fixture(scope="session")
def mapped(galaxies):
    return solve(galaxies.isel(galaxy=slice(1200)), **PLAIN)


@pytest.fixture(scope="session")
def map_file(mapped, tmp_path_factory):
    storage.write(mapped, path := tmp_path_factory.mktemp("map") / "map.nc")
    return path


@pytest.fixture(scope="session")
def unseen(galaxies):
    """The galaxies that the map never saw, as a dict of arrays."""
    return {name: np.array(values[1200:]) for name, values in galaxies.items()}
