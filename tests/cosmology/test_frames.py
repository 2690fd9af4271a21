import numpy as np
import pytest
from astropy.coordinates import SkyCoord
from hypothesis import given
from hypothesis import strategies as st

from pecvel.core.units import LIGHT
from pecvel.cosmology import frames
from pecvel.errors import InputError


def test_redshifts_compose_by_multiplication():
    toward = frames.change_frame(30_000, 264.021, 48.253, "helio")
    assert toward - 30_000 == pytest.approx(369.82 * (1 + 30_000 / LIGHT), abs=0.6)


def test_local_group_moves_through_the_cmb_as_planck_found():
    assert frames.change_frame(0, 271.9, 29.6, "lg") == pytest.approx(620, abs=15)


@given(st.floats(-500, 9e4), st.floats(0, 360), st.floats(-90, 90))
def test_a_tour_of_the_frames_returns(cz, glon, glat):
    moved = cz
    for source, target in [("helio", "lg"), ("lg", "cmb"), ("cmb", "helio")]:
        moved = frames.change_frame(moved, glon, glat, source, target)
    assert moved == pytest.approx(cz, abs=1e-8)


def test_unknown_frame():
    with pytest.raises(InputError, match="helio, cmb, lg"):
        frames.change_frame(0, 0, 0, "lsr")


def test_supergalactic_pole_and_origin():
    turned = frames.unit_vectors([47.37, 137.37], [6.32, 0]) @ frames.supergalactic_rotation().T
    np.testing.assert_allclose(turned, [[0, 0, 1], [1, 0, 0]], atol=1e-9)


def test_equatorial_matches_astropy():
    sky = SkyCoord([10, 200], [-40, 70], unit="deg").galactic
    found = frames.galactic_from_equatorial([10, 200], [-40, 70])
    np.testing.assert_allclose(found, [sky.l.deg, sky.b.deg], atol=1e-9)
