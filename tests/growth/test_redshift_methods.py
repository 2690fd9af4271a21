"""The growth methods' P(r|s), on a few nodes for each galaxy, against the library's integral."""

import numpy as np
import pytest

from pecvel.fields.gravity.grid import Gravity, gravity_dataset
from pecvel.fields.redshift_posterior import RedshiftPosterior
from pecvel.growth.likelihood import Whereabouts
from pecvel.growth.methods import PlacedGalaxies, in_redshift_space
from pecvel.indicators.prior import DistancePrior
from pecvel.indicators.redshift import true_given_redshift

S, SIGMA_V, K = np.linspace(40, 70, 7), 250.0, 2 * np.pi / 60
TOWARD, RESPONSE = np.tile([0.0, 0, 1], (len(S), 1)), np.full(len(S), 0.01)


def counts(r):
    return r**2 * np.exp(-r / 45)


def flow(z, contrast):
    return -50 * contrast * np.sin(K * z) / K


def exact(contrast, bias=1.0):
    """The mean and variance of s ln(s/r) [Mpc/h], through a wave of density and its infall."""
    prior = DistancePrior(
        lambda r: (1 + contrast * np.cos(K * r)) ** bias, lambda r: counts(r) / r**2, r_min=1
    )
    posterior = true_given_redshift(S, SIGMA_V, prior, lambda r: flow(r, contrast))
    mean, square = (posterior.expectation(lambda r, n=n: np.log(r) ** n) for n in (1, 2))
    return S * (np.log(S) - mean), S**2 * (square - mean**2)


def test_the_marginalised_method_is_equation_44():
    r = RedshiftPosterior(TOWARD, S).r
    lines = Whereabouts(TOWARD, S, RESPONSE, flow(r, 0.5), 1 + 0.5 * np.cos(K * r), counts(r))
    found, (mean, variance) = lines.moments(lines.velocity, 0 * r + SIGMA_V), exact(0.5)
    assert np.ptp(mean) > 2
    assert found.mean == pytest.approx(mean, abs=1e-3)
    assert found.variance == pytest.approx(variance, rel=1e-3)
    assert found.spill == pytest.approx((exact(0.5, 1.1)[0] - exact(0.5, 0.9)[0]) / 0.2, abs=1e-3)


def test_the_redshift_space_method_has_its_shift_from_the_smooth_counts():
    across, z, ones = np.linspace(-8, 8, 9), np.linspace(0, 120, 121), np.ones((9, 9, 121))
    grid = gravity_dataset((across, across, z), 0 * ones, 0 * np.array([ones] * 3), ones, 1, (1, 0))
    predict = in_redshift_space(Gravity(grid), PlacedGalaxies(TOWARD, S, RESPONSE, counts, SIGMA_V))
    assert np.ptp(exact(0)[0]) > 0.1
    assert predict(1.0) == pytest.approx(exact(0)[0], abs=0.015)
