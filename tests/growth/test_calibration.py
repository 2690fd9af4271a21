"""Relations come back from magnitude-limited mocks, and give unbiased distances."""

import numpy as np
import pytest
import xarray as xr
from astropy.cosmology import FlatLambdaCDM
from scipy.optimize import least_squares

from pecvel import growth as calls
from pecvel.catalogs.export import write_csv
from pecvel.catalogs.preparation import prepare
from pecvel.core.optimum import maximise
from pecvel.errors import InputError
from sky import C, public
from spirals import H, calibrated, observed, true_modulus, truth_of
from support import assert_described, pecvel, write_plane_table


def assert_recovered(found, table, **truth):
    for name, value in truth.items():
        assert abs(found[name] - value) < 3 * found[f"{name}_error"], name
    assert found["slope_error"] < 0.04 * abs(found["slope"])
    catalog = prepare(found, 0.3111, None, None, h=H)
    true = table["true_distance"].values[np.isin(table["id"], catalog["id"])]
    assert np.mean(catalog["corrected_distance"].values / true) == pytest.approx(1, abs=0.025)


@pytest.mark.parametrize("relation", ["inverse", "forward"])
def test_tully_fisher_comes_back(snapshot, linear_power, relation):
    table, galaxies = observed(snapshot, relation)
    found, true = calibrated(table, linear_power, relation=relation), galaxies.relation
    zero = true.intercept + true.slope * float(found["pivot"])
    assert_recovered(found, table, zero_point=zero, slope=true.slope, scatter=true.scatter)
    assert found.attrs["relation"] == relation
    assert "true_distance" not in found
    assert "curvature" not in found
    assert found.attrs["verdict"].startswith("The model describes the data.")


@pytest.mark.parametrize("relation", ["inverse", "forward"])
def test_the_plane_comes_back(snapshot, linear_power, relation):
    table, galaxies = observed(snapshot, "plane")
    if relation == "forward":
        true = galaxies.population.plane("forward")
        truth = {"slope": true.b, "brightness_slope": true.a, "scatter": true.scatter}
    else:
        truth = {"slope": 1 / 1.2, "brightness_slope": 0.75 / 1.2, "scatter": 0.43 / 5 / 1.2}
    assert_recovered(calibrated(table, linear_power, relation=relation), table, **truth)


def test_curvature_comes_back(snapshot, linear_power):
    table, _ = observed(snapshot, "inverse")
    absolute = (
        table["mag"] - 5 * np.log10(table["true_distance"] * (1 + table["cz_cmb"] / 3e5)) - 25
    )
    table["log_width"] = table["log_width"] + 0.004 * (absolute + 23) ** 2
    found = calibrated(table, linear_power, curvature=True)
    assert found["curvature_error"] < 0.001
    assert_recovered(found, table, curvature=0.004)


def test_unfit_samples_are_refused(snapshot, linear_power):
    table, _ = observed(snapshot, "inverse")
    shuffled = np.random.default_rng(1).permutation(table["log_width"].values)
    cases = {
        "too few": table.isel(galaxy=slice(50)),
        "needs mag and log_width": table.drop_vars("log_width"),
        "is cut at log_width": table.isel(galaxy=table["log_width"].values > 0.1),
        "no relation|did not converge": table.assign(log_width=("galaxy", shuffled)),
    }
    for message, case in cases.items():
        with pytest.raises(InputError, match=message):
            calibrated(case, linear_power)
    with pytest.raises(InputError, match="did not converge"):
        maximise(lambda p: np.full(5, p[0]), np.zeros(1), "a slope")


def test_a_plane_without_positions_survives_errors_and_a_cut(tmp_path):
    table, out = write_plane_table(tmp_path / "fp.csv", 12_000), tmp_path / "plane.nc"
    pecvel("calibrate", table, "--plane-only", "--error-correlation", -1, "--out", out)
    assert_described(stored := xr.load_dataset(out))
    found = stored.sel(form="dispersion")
    assert abs(found["a"] + 0.75) < 3 * found["a_error"] < 0.06
    assert abs(found["b"] - 1.2) < 3 * found["b_error"] < 0.06


def test_the_command_calibrates_a_table_as_it_is_told(tmp_path, snapshot):
    table, galaxies = observed(snapshot, "inverse", share=0.2)
    write_csv(table, tmp_path / "raw.csv")
    options = ("--h", 0.75, "--cz-min", 3000, "--no-curvature")
    printed = pecvel("calibrate", tmp_path / "raw.csv", *options, "--out", tmp_path / "d.nc")
    found = xr.load_dataset(tmp_path / "d.nc")
    assert_described(found)
    for name, value in truth_of(galaxies, found).items():
        assert abs(found[name] - value) < 3 * found[f"{name}_error"], name
    assert found["cz_cmb"].min() < 3000 < found["cz_cmb"][found["fitted"].astype(bool)].min()
    offset = np.mean(found["mu"].values + 5 * np.log10(0.75) - true_modulus(table))
    assert abs(offset) < 3 * found["zero_point_error"] / -found["slope"] < 5 * np.log10(0.75 / H)
    assert f"{float(found['slope']):.4f}"[:-1] in printed


def test_the_cf4_slope_is_that_of_a_plain_robust_regression(linear_power):
    table = calls.read(public("cf4/tully_fisher.csv"))
    # So far out, the redshift gives each modulus to 0.2 mag or better.
    found, far = calls.calibrate(table, cz_min=4000), table.isel(galaxy=table.cz_cmb.values > 4000)
    x = far.mag.values - FlatLambdaCDM(100, 0.3111).distmod(far.cz_cmb.values / C).value
    x -= float(found["pivot"])

    def residuals(coefficients):
        return np.polyval(coefficients, x) - far.log_width.values

    slope = least_squares(residuals, [0, -0.1, 2.5], loss="cauchy", f_scale=0.1).x[1]
    assert abs(found["slope"] - slope) < 3 * found["slope_error"] < 0.05 * abs(slope)
