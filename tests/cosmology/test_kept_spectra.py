import numpy as np
import pytest

from pecvel.cosmology import boltzmann
from pecvel.cosmology.parameters import Cosmology


@pytest.fixture
def runs(tmp_path, monkeypatch):
    """The cosmologies for which a stand-in for CAMB has run, with an empty cache."""
    seen = []

    def computed(cosmology):
        seen.append(cosmology)
        k = np.geomspace(0.01, 1, 5)
        return np.array([k, cosmology.sigma8**2 / k, cosmology.h / k])

    monkeypatch.setattr(boltzmann, "_computed", computed)
    monkeypatch.setattr(boltzmann, "user_cache_path", lambda name: tmp_path / name)
    return seen


def powers(**parameters):
    return np.array([s.power for s in boltzmann.camb_spectra(Cosmology(**parameters))])


def test_a_spectrum_is_computed_once_and_comes_back_to_the_bit(runs):
    np.testing.assert_array_equal(powers(), powers())
    assert len(runs) == 1


@pytest.mark.parametrize("name", Cosmology.model_fields)
def test_every_parameter_has_its_own_spectrum(runs, name):
    powers()
    powers(**{name: getattr(Cosmology(), name) * (1 + 1e-12)})
    assert len(runs) == 2


@pytest.mark.parametrize("source", ["version", "code_hash"])
def test_another_camb_or_code_computes_anew(runs, monkeypatch, source):
    powers()
    monkeypatch.setattr(boltzmann, source, lambda name: "other")
    powers()
    assert len(runs) == 2


@pytest.mark.parametrize("damage", [lambda b: b"", lambda b: b[:-24], lambda b: b[:-8] + bytes(8)])
def test_a_damaged_file_is_replaced(runs, tmp_path, damage):
    expected = powers()
    (path,) = tmp_path.glob("pecvel/spectra/*")
    path.write_bytes(damage(path.read_bytes()))
    for _ in range(2):
        np.testing.assert_array_equal(powers(), expected)
    assert len(runs) == 2


def test_a_cache_that_cannot_be_written_costs_only_time(runs, tmp_path):
    (tmp_path / "pecvel").touch()
    np.testing.assert_array_equal(powers(), powers())
    assert len(runs) == 2
