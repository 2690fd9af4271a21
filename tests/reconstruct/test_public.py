"""Published and independently computed results on public catalogues."""

import numpy as np
import pytest

from pecvel.catalogs.reading.catalog import read_catalog
from pecvel.cosmology.distances import comoving_distance
from pecvel.cosmology.frames import unit_vectors
from pecvel.cosmology.power import Spectrum
from pecvel.fields.wiener.data import Data
from pecvel.fields.wiener.noise import Noise
from pecvel.fields.wiener.operators import Mixed, Sightlines
from pecvel.fields.wiener.prior import Prior
from pecvel.fields.wiener.solver import Posterior
from pecvel.reconstruct import flows
from pecvel.reconstruct.landmarks import supergalactic_positions
from pecvel.reconstruct.mapping import make_map
from pecvel.reconstruct.settings import MapSettings
from sky import C, public


def mean_map(name, power, **options):
    settings = MapSettings(realizations=0, **options)
    return make_map(settings, read_catalog(public(name)), power, seed=1)


def test_cf3_matches_the_dense_reference(linear_power):
    options = {"cz_min": 1000, "cz_max": 16000, "sigma_v": 250, "axes": "galactic"}
    options |= {"zero_point_drift": 0, "error_scale": 1, "outlier_share": 0}
    found = mean_map("cf3/CF3_group_catalog.dat", linear_power, estimator="redshift", **options)
    flow = [(79, -363, 107), (85, -268, 85), (68, -238, 70), (91, -225, 56)]
    assert np.abs(found.bulk_flow.sel(radius=[25, 50, 100, 150]) - flow).max() < 4
    assert np.abs(found.velocity.sel(x=0, y=0, z=0) - [44, -448, 128]).max() < 15
    assert abs(found.H0 - 75.54) < 0.05


def test_cf4_gives_its_h0_and_the_known_attractors(linear_power):
    found = mean_map("cf4/groups.csv", linear_power)
    assert abs(found.H0 - 74.6) < 1.6
    shells = found.sel(radius=slice(75, 125))
    assert np.all(abs(shells.monopole) < 2 * shells.monopole_expected)
    nearer = mean_map("cf4/groups.csv", linear_power, cz_max=16_000, cell=8)
    assert abs(nearer.H0 - found.H0) < min(nearer.H0_error, found.H0_error)
    for name in ("Centaurus", "Perseus", "Shapley"):
        x, y, z = supergalactic_positions()[name]
        near = (found.x - x) ** 2 + (found.y - y) ** 2 + (found.z - z) ** 2 < 20**2
        # The mean density in a sphere is the infall through its surface: here over 35 km/s.
        assert found.density.where(near).mean() > 0.1, name


@pytest.fixture(scope="module")
def whitford():
    """Directions, redshifts, velocities and variances, in the convention of Whitford et al."""
    ra, dec, z, eta, error = np.loadtxt(public("bulk_flow_mock/example_surveymock.dat")).T[:5]
    q = -0.5275
    modified = z * (1 + (1 - q) * z / 2 - (2 - q - 3 * q**2) * z**2 / 6)
    scale = np.log(10) * C * modified / (1 + modified)
    return unit_vectors(ra, -dec), z, scale * eta, (scale * error) ** 2 + 300**2


def test_the_published_maximum_likelihood_flow(whitford):
    direction, _, velocity, variance = whitford
    published = np.loadtxt(public("bulk_flow_mock/BF_MLE_result.txt"))[0]
    found = velocity @ flows.maximum_likelihood(direction, variance)
    assert found == pytest.approx(published, abs=2)


def test_the_published_minimum_variance_flow_is_that_of_half_a_sky(whitford):
    direction, z, velocity, variance = whitford
    h, s = 0.6732, comoving_distance(C * z, 0.3)
    k, power = np.loadtxt(public("bulk_flow_mock/powerspectrum.csv"))
    prior = Prior(Spectrum(k / h, power * h**3), 0.3**0.55, 300, 10)
    rows = Sightlines(prior, direction, s, velocity=1)
    variance = variance + prior.velocity_variance() - prior.resolved_variance(s, 0)
    # Their program draws its ideal survey's polar angles, 0° to 180°, and takes them for
    # declinations. It draws 10,000 points unseeded, so its own result scatters by some 10 km/s.
    rng, count = np.random.default_rng(0), 30_000
    polar = np.degrees(np.arccos(rng.uniform(-1, 1, count)))
    toward = unit_vectors(rng.uniform(0, 360, count), -polar)
    r = np.linalg.norm(rng.normal(0, 70 * h, (count, 3)), axis=1)
    ideal = Mixed(3 * toward.T / count, Sightlines(prior, toward, r, velocity=1))
    posterior = Posterior(prior, Data(rows, velocity, Noise(variance)))
    (weights,) = flows.minimum_variance(posterior, direction, [flows.wiener(posterior, ideal)[0]])
    total = flows.covariance_with(prior, rows, rows, weights) + variance[:, None] * weights
    flow, error = np.loadtxt(public("bulk_flow_mock/BF_MVE_result.txt"))
    assert weights.T @ direction == pytest.approx(np.eye(3), abs=1e-9)
    assert velocity @ weights == pytest.approx(flow, abs=20)
    assert np.sqrt(np.diag(weights.T @ total)) == pytest.approx(error, rel=0.03)
