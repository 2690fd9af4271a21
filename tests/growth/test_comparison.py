"""The velocity-gravity comparison, its ensemble and its routes."""

import numpy as np
import pytest
import xarray as xr

from pecvel import growth as calls
from pecvel.catalogs.export import write_csv
from pecvel.catalogs.schema import directions, make_catalog
from pecvel.core import storage
from pecvel.core.measured import stored
from pecvel.core.render import render
from pecvel.core.settings import Model
from pecvel.cosmology.distances import comoving_distance, velocity_response
from pecvel.cosmology.linear import LinearTheory
from pecvel.errors import InputError
from pecvel.fields.gravity.grid import Gravity
from pecvel.fields.gravity.reconstruction import make_gravity
from pecvel.fields.gravity.settings import GravitySettings
from pecvel.growth.measurement import measure_growth
from pecvel.growth.results import fsigma8
from pecvel.growth.sample import Comparisons
from pecvel.growth.settings import METHODS, GrowthSettings
from pecvel.mocks.growth_bias import growth_bias
from pecvel.paper.claims.velocities import summary_claims
from sky import public, solar_doppler
from spirals import H, true_modulus
from support import assert_described, choices, pecvel

QUICK = GrowthSettings(scan=False)


def test_an_injected_flow_comes_back(surveys, grid, linear_power):
    rng, flow = np.random.default_rng(1), np.array([300.0, -200.0, 0.0])
    cz = surveys[0]["cz_cmb"].values
    sky = surveys[0].isel(galaxy=(cz > 2000) & (cz < 10_000))
    cz, toward = sky["cz_cmb"].values, directions(sky)
    s = comoving_distance(cz, 0.3111)
    signal = 0.6 * Gravity(grid).radial_velocity(toward, s) + toward @ flow
    motion, error, fits = rng.normal(0, 120, len(s)), rng.normal(0, 0.05, len(s)), []
    settings = GrowthSettings(method="redshift-space", scan=False, error_scale=1)
    # These motions are alike everywhere, as the fit expects only if the density is nearly even.
    even = grid.assign(density=grid["density"] / 100).assign_attrs(from_redshifts=0)
    # The noise moves the flow by some 10 km/s, and β by 6%. With both signs it cancels, and leaves
    # any bias.
    for sign in (1, -1):
        v = signal + sign * motion
        d = s * np.exp(-velocity_response(cz, 0.3111) * v / s) * (1 + cz / 299792.458) / 0.73
        mu = (
            5 * np.log10(d * solar_doppler(sky["glon"].values, sky["glat"].values))
            + 25
            + sign * error
        )
        table = make_catalog(glon=sky["glon"], glat=sky["glat"], cz_cmb=cz, mu=mu, mu_err=0.05)
        found = measure_growth(settings, table, even, linear_power)
        assert found["H0"] == pytest.approx(73, abs=0.3)
        assert found["sigma_v"] == pytest.approx(120, abs=12)
        fits.append([*found["external_flow"], found["beta"] / grid["beta"]])
    np.testing.assert_allclose(np.mean(fits, axis=0)[:3], flow, atol=5)
    assert np.mean(fits, axis=0)[3] == pytest.approx(0.6, abs=0.01)


def test_the_simulations_growth_rate_comes_back_whatever_is_assumed(surveys, grid, linear_power):
    # Precise distances leave only the error of the grid.
    table, error = surveys[0][["glon", "glat", "cz_cmb"]].drop_attrs(deep=False), 0.1
    mu = np.random.default_rng(3).normal(true_modulus(surveys[0]) - 5 * np.log10(H), error)
    table = table.assign(mu=("galaxy", mu), mu_err=("galaxy", 0 * mu + error))
    wrong = linear_power.assign(growth_rate=0.7 * linear_power["growth_rate"])
    other = make_gravity(GravitySettings(), surveys[1], wrong)
    options = {"scan": False, "smoothing": 10, "zero_point_drift": 0}
    right, shifted = (calls.growth(table, g, **options) for g in (grid, other))
    assert abs(right["fsigma8"] - 0.424) < 2 * right["fsigma8_error"] < 0.1
    assert shifted["fsigma8"] / right["fsigma8"] == pytest.approx(1, abs=0.06)


def test_a_fit_without_the_means_is_refused(surveys, grid, linear_power):
    catalog = surveys[0]
    cases = {
        "too few": (catalog.isel(galaxy=slice(60)), grid),
        "within the density grid": (catalog, grid.assign_coords(x=grid["x"] + 1000)),
        "predicts no flow": (catalog, grid.assign(velocity=0 * grid["velocity"])),
        "galaxy-sigma8": (catalog, grid.assign(galaxy_sigma8=np.nan)),
    }
    for message, inputs in cases.items():
        with pytest.raises(InputError, match=message):
            measure_growth(QUICK, *inputs, linear_power)
    for relation, message in {"corrected": "Malmquist", "forward": "selection S.d."}.items():
        settings = GrowthSettings(method="redshift-space")
        with pytest.raises(InputError, match=message):
            measure_growth(settings, catalog.assign_attrs(relation=relation), grid, linear_power)


def test_the_ensemble_reaches_the_claims_and_a_figure(tmp_path):
    rng, dims = np.random.default_rng(2), ("observer", "strategy", "smoothing")
    centre = np.where(np.array(list(METHODS)) == "redshift", 0.32, 0.4)[:, None]
    boxes = [
        xr.Dataset(
            {
                "fsigma8": (dims, rng.normal(centre, 0.04, (50, len(METHODS), 1))),
                "fsigma8_error": (dims, np.full((50, len(METHODS), 1), 0.02)),
                "true_fsigma8": 0.4,
            },
            {"strategy": list(METHODS), "smoothing": [20.0]},
            {"default_method": "redshift-space", "default_smoothing": 20.0, "cz_min": 2000.0},
        )
        for _ in range(8)
    ]
    found = growth_bias(Model(), *boxes)
    np.testing.assert_allclose(found["error_ratio"], 0.5, rtol=0.12)
    *_, claim = summary_claims(found)
    assert claim.measured.value == pytest.approx(-0.2, abs=0.015)
    assert claim.verdict == "not reproduced"
    render("pecvel.mocks.figures.growth_bias", found, [tmp_path / "bias.png"])
    assert (tmp_path / "bias.png").stat().st_size > 10_000


def test_the_default_command_scans_and_draws(tmp_path, monkeypatch, surveys, grid, linear_power):
    monkeypatch.chdir(tmp_path)
    write_csv(surveys[0].isel(galaxy=slice(None, None, 3)), "d.csv")
    storage.write(surveys[1], "z.nc")
    line = ("growth", "d.csv", "--redshift-survey", "z.nc", "--out", "g.nc")
    printed = pecvel(*line, "--figures", "f", "--gravity-out", "grid.nc")
    found = xr.load_dataset("g.nc")
    assert_described(found)
    xr.testing.assert_allclose(xr.load_dataset("grid.nc"), grid)
    assert f"{float(found.fsigma8):.3f} ± {float(found.fsigma8_error):.3f}" in printed
    for name in ("velocities", "budget", "scan", "footprint"):
        assert (tmp_path / f"f/{name}.pdf").read_bytes().startswith(b"%PDF")
        assert (tmp_path / f"f/{name}.png").read_bytes().startswith(b"\x89PNG")

    assert set(found.strategy.values) >= set(choices("method")) - {"rescaled"}
    assert np.isfinite(found.fsigma8_scan).all()
    assert np.isfinite(found.fsigma8_by_method).all()
    drift = {"zero_point_drift": float(found.zero_point_drift), "scan": False}
    cell = {"cz_min": 4000, "smoothing": 20}
    # The scan keeps the main fit's sizes of the drift and of the offset across the sky.
    sky, theory = stored(found, "sky_offset"), LinearTheory.of(linear_power)
    cut = Comparisons(
        calls.read("d.csv"), Gravity(grid), theory, GrowthSettings(**cell, **drift), sky
    )
    other = calls.growth("d.csv", grid, method="redshift", smoothing=found.fit_smoothing, **drift)

    def without_spread(fit):
        return fit.fsigma8, np.sqrt(fit.fsigma8_error**2 - fit.fsigma8_spread**2)

    main = without_spread(found)
    entries = [
        ("scan", {"cz_min": found.fit_cz_min, "smoothing": found.fit_smoothing}, main),
        ("scan", cell, fsigma8(cut, found.fit_method, cell["smoothing"])),
        ("by_method", {"strategy": found.fit_method}, main),
        ("by_method", {"strategy": "redshift"}, without_spread(other)),
    ]
    # Each entry is the fit that its labels name, to the accuracy of the weights.
    for name, labels, (value, error) in entries:
        entry = stored(found, f"fsigma8_{name}", **labels)
        assert entry == pytest.approx((float(value), float(error)), abs=0.02 * float(error)), labels


def test_cf3_against_2mrs_agrees_with_lilow_and_nusser(linear_power):
    survey = calls.read(public("2mrs/2MRS_group_member_catalog.dat"))
    catalog = calls.read(public("cf3/CF3_group_catalog.dat"))
    grid = make_gravity(GravitySettings(), survey, linear_power)
    found = measure_growth(GrowthSettings(smoothing=15, scan=False), catalog, grid, linear_power)
    assert found["fsigma8"] == pytest.approx(0.367, abs=0.060)
    assert np.all(abs(found["external_flow"] - [95, -172, 28]) < [61, 70, 63])
