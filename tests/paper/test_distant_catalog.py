import numpy as np
import pytest
import xarray as xr
from scipy import stats

from pecvel.errors import InputError
from pecvel.paper.distant.observer import DistantObserver

COUNT, BOX = 50_000, 100.0


@pytest.fixture(scope="module")
def snapshot():
    rng, dims = np.random.default_rng(0), ("particle", "component")
    columns = {
        "position": (dims, np.float32(rng.uniform(0, BOX, (COUNT, 3)))),
        "velocity": (dims, np.float32(rng.normal(0, 300, (COUNT, 3)))),
        "id": ("particle", np.arange(COUNT, dtype="u4")),
    }
    return xr.Dataset(columns, attrs={"box": BOX, "scale_factor": 1.0})


def observe(snapshot, density=None):
    return DistantObserver(snapshot, 10.0, np.random.default_rng(1)).catalog(density).load()


def test_redshifts_carry_the_velocity_and_distances_the_error(snapshot):
    catalog = observe(snapshot)
    velocity = 100 * (catalog["redshift_distance"] - catalog["true_distance"])
    np.testing.assert_allclose(velocity, snapshot["velocity"][:, 2], atol=0.01)
    error = catalog["distance"] - catalog["true_distance"]
    assert stats.kstest(error, stats.norm(0, 10).cdf).pvalue > 0.01


def test_a_sparse_catalogue_is_a_subset_whatever_the_order_of_rows(snapshot):
    shuffled = snapshot.isel(particle=np.random.default_rng(2).permutation(COUNT))
    sparse = observe(shuffled, 0.005).sortby("id")
    assert sparse.sizes["galaxy"] == pytest.approx(5000, abs=250)
    xr.testing.assert_identical(sparse, observe(snapshot, 0.005))
    xr.testing.assert_identical(sparse, observe(snapshot).isel(galaxy=sparse["id"].values))


def test_an_empty_catalogue_is_refused(snapshot):
    with pytest.raises(InputError, match="no tracer"):
        observe(snapshot, 1e-12)
