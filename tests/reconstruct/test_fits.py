"""The FITS writer on a small invented map, read back by astropy alone."""

import astropy.cosmology.units as cosmology_units
import numpy as np
import pytest
import xarray as xr
from astropy import units, wcs
from astropy.io import fits
from hypothesis import example, given
from hypothesis import strategies as st

from pecvel.core.storage import described, labels
from pecvel.reconstruct.fits_file import write_fits

NODES = np.arange(-8.0, 9, 4)


def small_map(**attributes):
    rng = np.random.default_rng(0)

    def random(dims, shape, unit):
        return described(dims, rng.normal(size=shape), unit, "a quantity")

    variables = {
        "velocity": random(("component", *"xyz"), (3, 5, 5, 5), "km/s"),
        "density": random(tuple("xyz"), (5, 5, 5), "1"),
        "monopole": random("radius", 2, "km/s"),
        "drift": random(("sample", "knot"), (1, 4), "1"),
        "sample_H0": random("sample", 1, "km/s/Mpc"),
        "distance": random("galaxy", 6, "Mpc/h"),
        "number_density": random("galaxy", 6, "(h/Mpc)^3"),
        "ml_flow": random("component", 3, "km/s"),
        "ml_flow_systematic": random(("component", "other"), (3, 3), "(km/s)^2"),
        "ml_flow_p_value": described((), 0.25, "1", "a probability"),
        "judgement": xr.Variable((), "süß"),
    }
    coordinates = {axis: described(axis, NODES, "Mpc/h", axis) for axis in "xyz"} | {
        "radius": described("radius", [5.0, 10.0], "Mpc/h", "radius"),
        "knot": described("knot", np.arange(4.0), "Mpc/h", "knot"),
        "component": labels("component", "xyz", "axis"),
        "sample": labels("sample", ["größe"], "survey"),
    }
    return xr.Dataset(variables, coordinates, {"axes": "galactic"} | attributes)


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    path = tmp_path_factory.mktemp("fits") / "map.fits"
    write_fits(small_map(), path)
    with fits.open(path) as file:
        file.verify("exception")
        yield file


def test_no_unit_is_read_as_per_hour(file):
    cards = [card for part in file for card in part.header.cards if "UNIT" in card.keyword]
    assert len(cards) > 12
    for card in cards:
        for style in ("fits", "generic"):
            unit = units.Unit(card.value, format=style, parse_strict="silent")
            assert isinstance(unit, units.UnrecognizedUnit) or units.hour not in unit.bases
    with units.add_enabled_units(cosmology_units):
        length = units.Mpc / cosmology_units.littleh
        assert units.Unit(file["OBJECTS"].columns["distance"].unit) == length
        assert units.Unit(file["OBJECTS"].columns["number_density"].unit) == length**-3
        for cube in ("DENSITY", "VELOCITY"):
            assert [units.Unit(file[cube].header[f"CUNIT{i}"]) for i in (1, 2, 3)] == [length] * 3


@pytest.mark.filterwarnings("ignore::astropy.units.UnitsWarning")
def test_a_cubes_world_coordinates_are_the_maps(file):
    world = wcs.WCS(file["DENSITY"].header).wcs_pix2world([[0, 2, 3]], 0)
    np.testing.assert_array_equal(world, [[-8, 0, 4]])
    assert file["DENSITY"].data[3, 2, 0] == small_map()["density"].sel(x=-8, y=0, z=4)


def test_every_variable_has_a_place(file):
    data = small_map()
    names = ["VELOCITY", "DENSITY", "BULK_FLOW", "SURVEYS", "OBJECTS", "KNOT", "ML_FLOW"]
    assert [part.name for part in file[1:]] == names
    np.testing.assert_array_equal(file["BULK_FLOW"].data["monopole"], data["monopole"])
    np.testing.assert_array_equal(file["SURVEYS"].data["drift"], data["drift"])
    np.testing.assert_array_equal(file["KNOT"].data["knot"], data["knot"])
    flow = file["ML_FLOW"].data
    np.testing.assert_array_equal(flow["ml_flow_systematic"], data["ml_flow_systematic"])
    assert list(flow["ml_flow_p_value"]) == [file[0].header["ML_FLOW_P_VALUE"]] * 3 == [0.25] * 3
    assert file[0].header["JUDGEMENT"] == r"s\xfc\xdf"


@given(text=st.text("ab '&/\\\nχ²", max_size=400).map(lambda text: text + "."))
@example(text="χ² is 1.0: it's fine.\n" * 200 + ".")
@example(text="'" * 150 + ".")
def test_any_text_comes_back_from_the_header(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "text.fits"
    write_fits(small_map(verdict=text, a_long_attribute_name=text), path)
    header = fits.getheader(path)
    for key in ("VERDICT", "A_LONG_ATTRIBUTE_NAME"):
        assert header[key].encode().decode("unicode_escape") == text
