import numpy as np
import pytest

from pecvel.catalogs.populations import population
from pecvel.cosmology.power import Spectrum
from pecvel.mocks import particles as mock
from pecvel.mocks.observer import SurveyCuts


@pytest.fixture(scope="session")
def spectrum(linear_power):
    return Spectrum(linear_power["k"].values, linear_power["power"].values)


@pytest.fixture(scope="session")
def still_survey():
    """Makes catalogues of unclustered galaxies with no flow, about 1 in 25 of the `parents`."""

    def make(parents, seed=0, indicator="inverse", cz_max=np.inf, scale=45.0, sigma_v=250.0):
        rng = np.random.default_rng(seed)
        offset = rng.uniform(-200, 200, (parents, 3))
        offset = offset[np.linalg.norm(offset, axis=1) < 200]
        tracers = {"id": np.arange(len(offset)), "offset": offset, "velocity": 0 * offset}
        galaxies = population(indicator, 0.39, 12.0, scale if indicator == "inverse" else None)
        footprint = SurveyCuts(-np.inf, cz_max, 5.0, 90.0)
        catalog = mock.observe(tracers, galaxies, footprint, sigma_v, 0.3111, 0.7, rng)
        return catalog.assign_attrs(relation="forward" if indicator == "forward" else "inverse")

    return make
