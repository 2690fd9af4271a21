import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import hyp2f1

from pecvel.cosmology.growth import Growth

PLANCK = Growth(0.3111)


def closed_form(a, omega_m):
    return a * hyp2f1(1 / 3, 1, 11 / 6, a**3 * (1 - 1 / omega_m))


@given(st.floats(0.01, 0.99), st.floats(0.1, 1))
def test_linear_growth_is_the_hypergeometric_solution(a, omega_m):
    epoch = Growth(omega_m).at(a)
    below, above = closed_form(a * np.exp([-1e-4, 1e-4]), omega_m)
    assert epoch.first == pytest.approx(closed_form(a, omega_m) / closed_form(1, omega_m), rel=1e-7)
    assert epoch.rate == pytest.approx(np.log(above / below) / 2e-4, rel=1e-6)


def test_einstein_de_sitter():
    epoch = Growth(1.0).at(0.25)
    assert epoch.second == pytest.approx(-3 / 7 * 0.25**2)
    assert epoch.second_slope == pytest.approx(-6 / 7 * 0.25)
    assert epoch.velocity_unit == pytest.approx(100 * 0.25**0.5)


def test_second_order_follows_bouchets_fit():
    assert PLANCK.at(1).second == pytest.approx(-3 / 7 * 0.3111 ** (-1 / 143), rel=1e-3)


@given(st.floats(0.01, 1))
def test_when_inverts_at(a):
    assert PLANCK.when(PLANCK.at(a).first).a == pytest.approx(a)
