"""Relations come back from magnitude-limited mocks, and give unbiased distances."""

import numpy as np
import pytest
import xarray as xr

from pecvel import growth as calls
from pecvel.catalogs.export import write_csv
from pecvel.catalogs.populations import population
from pecvel.catalogs.preparation import prepare
from pecvel.core.optimum import maximise
from pecvel.errors import InputError
from sky import public
from spirals import H, calibrated, observed
from support import succeeds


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
    rng, galaxies = np.random.default_rng(4), population("plane", 0.43, 12, None).population
    errors = np.array([0.05, 0.07, 0.05])
    shared, own = rng.normal(size=(2, 12_000))
    values = galaxies.sample(12_000, rng) + errors[:, None] * [shared, -shared, own]
    values = values[:, values[2] > 2.1]
    roles = ["log_radius", "log_brightness", "log_dispersion"]
    header = ",".join(roles + [f"{role}_err" for role in roles])
    rows = np.c_[values.T, np.tile(errors, (values.shape[1], 1))]
    np.savetxt(tmp_path / "fp.csv", rows, delimiter=",", header=header, comments="")
    found = calls.fit_plane(tmp_path / "fp.csv", error_correlation=-1).sel(form="dispersion")
    assert abs(found["a"] + 0.75) < 3 * found["a_error"] < 0.06
    assert abs(found["b"] - 1.2) < 3 * found["b_error"] < 0.06


def test_the_workflow_calibrates_a_table(tmp_path, snapshot, linear_power):
    table, _ = observed(snapshot, "inverse")
    write_csv(table, tmp_path / "raw.csv")
    (tmp_path / "mine.yaml").write_text("calibrations: {tf: {table: {path: raw.csv}, h: 0.7}}")
    succeeds("pecvel", "run", "calibrations", "--configfile", "mine.yaml", cwd=tmp_path)
    found = xr.load_dataset(tmp_path / "results/paper/calibrations/tf/catalog.nc")
    np.testing.assert_allclose(found["mu"], calibrated(table, linear_power, h=0.7)["mu"], atol=1e-3)


def test_the_cf4_slope_lies_between_the_two_plain_regressions(linear_power):
    found = calibrated(calls.read(public("cf4/tully_fisher.csv")), linear_power)
    assert -10.81 < 1 / found["slope"] < -8.19
