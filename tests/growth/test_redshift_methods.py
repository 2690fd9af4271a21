"""The growth methods' P(r|s), on a few nodes for each galaxy, against the library's integral."""

import numpy as np
import pytest

from pecvel.fields.gravity.grid import Gravity, gravity_dataset
from pecvel.growth.methods import PlacedGalaxies, in_redshift_space, marginalised
from pecvel.indicators.prior import DistancePrior
from pecvel.indicators.redshift import true_given_redshift

S, SIGMA_V, K = np.linspace(40, 70, 7), 250.0, 2 * np.pi / 60


def counts(r):
    return r**2 * np.exp(-r / 45)


def predicted_and_exact(method, contrast):
    """⟨s ln(s/r)|s⟩ [Mpc/h] along z, through a wave of density and its infall."""

    def density(z):
        return contrast * np.cos(K * z)

    def flow(z):
        return -50 * contrast * np.sin(K * z) / K

    across, z = np.linspace(-8, 8, 9), np.linspace(0, 120, 121)
    ones = np.ones((9, 9, len(z)))
    velocity = np.stack([0 * ones, 0 * ones, flow(z) * ones])
    grid = gravity_dataset((across, across, z), density(z) * ones, velocity, ones, 0.5, (1, 0))
    toward = np.tile([0.0, 0, 1], (len(S), 1))
    galaxies = PlacedGalaxies(toward, S, np.full(len(S), 0.01), counts, SIGMA_V, 0 * S)
    prior = DistancePrior(lambda r: 1 + density(r), lambda r: counts(r) / r**2, r_min=1)
    mean_log = true_given_redshift(S, SIGMA_V, prior, flow).expectation(np.log)
    return method(Gravity(grid), galaxies)(1.0), S * (np.log(S) - mean_log)


def test_the_marginalised_method_is_equation_44():
    predicted, exact = predicted_and_exact(marginalised, contrast=0.5)
    assert np.ptp(exact) > 2
    assert predicted == pytest.approx(exact, abs=1e-3)


def test_the_redshift_space_method_has_its_shift_from_the_smooth_counts():
    predicted, exact = predicted_and_exact(in_redshift_space, contrast=0)
    assert np.ptp(exact) > 0.1
    assert predicted == pytest.approx(exact, abs=0.015)
