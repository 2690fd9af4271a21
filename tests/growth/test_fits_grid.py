"""The world coordinates of a density cube in FITS."""

import numpy as np
import pytest
import xarray as xr
from astropy.io import fits
from hypothesis import given
from hypothesis import strategies as st

from pecvel.errors import InputError
from pecvel.fields.gravity.files import read_gravity
from pecvel.reconstruct.fits_file import write_fits

ORDERS = st.permutations([0, 1, 2])
PLAIN = {f"{key}{i}": value for key, value in {"CDELT": 4.0, "CRPIX": 5}.items() for i in (1, 2, 3)}


def ramp(x, y, z):
    return 0.01 * x + 0.02 * y - 0.005 * z


def assert_is_ramp(grid):
    expected = ramp(grid["x"], grid["y"], grid["z"])
    np.testing.assert_allclose(grid["density"], expected, atol=1e-6)


@given(
    ORDERS, ORDERS, st.lists(st.sampled_from([-4.0, 3.0]), min_size=3, max_size=3), st.booleans()
)
def test_permuted_and_flipped_axes_are_honoured(tmp_path_factory, names, pixels, steps, as_cd):
    index, keys, world = np.indices((8, 9, 10)), {}, {}
    for i, (name, j, step) in enumerate(zip(names, pixels, steps, strict=True), 1):
        world["xyz"[name]] = i + step * (index[j] + 1 - 4.5)
        keys |= {f"CTYPE{i}": "XYZ"[name], f"CRVAL{i}": i, f"CRPIX{i}": 4.5, f"CUNIT{i}": "Mpc/h"}
        if as_cd:
            keys[f"CD{i}_{j + 1}"] = step
        else:
            keys |= {f"PC{i}_{k + 1}": step / 2 * (k == j) for k in range(3)} | {f"CDELT{i}": 2.0}
    path = tmp_path_factory.mktemp("cube") / "cube.fits"
    fits.writeto(path, ramp(**world).T, fits.Header(keys))
    assert_is_ramp(read_gravity(path))


@pytest.mark.parametrize("names", ["", "ZXY"])
def test_a_header_without_geometry_takes_a_cell(tmp_path, names):
    nodes = dict(zip(names.lower() or "xyz", 4.0 * (np.indices((9, 9, 9)) - 4), strict=True))
    header = fits.Header({f"CTYPE{i}": name for i, name in enumerate(names, 1)})
    fits.writeto(tmp_path / "cube.fits", ramp(**nodes).T, header)
    assert_is_ramp(read_gravity(tmp_path / "cube.fits", cell=4))


def test_a_cube_that_pecvel_wrote_is_read(tmp_path):
    x = 5.0 * np.arange(-4, 5)
    cube = xr.Dataset(coords={name: (name, x, {"units": "Mpc/h"}) for name in "xyz"})
    density = ramp(cube["x"], cube["y"], cube["z"])
    cube = cube.assign(density_error=abs(density), density=density).assign_attrs(axes="galactic")
    write_fits(cube, tmp_path / "map.fits")
    assert_is_ramp(read_gravity(tmp_path / "map.fits"))


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"PC1_1": 0.8, "PC1_2": 0.6, "PC2_1": -0.6, "PC2_2": 0.8}, "off the Galactic axes"),
        ({"CROTA2": 30.0}, "off the Galactic axes"),
        ({"PC1_1": 1.0, "CD1_1": 4.0}, "both"),
        ({"PC1_1": 0.0}, "singular"),
        ({"CTYPE1": "RA---TAN"}, "CTYPE"),
        ({"CTYPE1": "Y"}, "CTYPE"),
        ({"CTYPE1": "SGX"}, "Galactic"),
        ({"CUNIT2": "Mpc"}, "Mpc/h"),
        ({"CDELT2": "four"}, "number"),
        ({"CRPIX3": None}, "lack CRPIX3"),
    ],
)
def test_what_cannot_be_honoured_is_refused(tmp_path, keys, message):
    header = fits.Header({key: value for key, value in (PLAIN | keys).items() if value is not None})
    fits.writeto(tmp_path / "cube.fits", ramp(*np.indices((9, 9, 9))), header)
    with pytest.raises(InputError, match=message):
        read_gravity(tmp_path / "cube.fits")
