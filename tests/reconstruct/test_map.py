"""Reconstructions of Gaussian flows, whose truth is known."""

import numpy as np
import pytest
from astropy import units
from astropy.coordinates import SkyCoord
from astropy.io import fits
from scipy.interpolate import BSpline

from dense import DenseFilter, sphere
from pecvel.catalogs.preparation import prepare
from pecvel.errors import InputError
from pecvel.reconstruct.fits_file import write_fits
from pecvel.reconstruct.summary import summary
from sky import H0, RATE, SPECTRUM, gaussian_survey, solve


@pytest.fixture(scope="module")
def survey():
    return gaussian_survey(2000, seed=1)


@pytest.fixture(scope="module")
def result(survey):
    return solve(survey[0], axes="galactic", realizations=12, smoothing=10, folds=3)


def pulls(estimate, truth, error):
    return np.sqrt(np.nanmean(((estimate - truth) / error) ** 2))


def test_h0_dispersion_and_chi2_are_recovered(result):
    assert abs(result.H0 - H0) < 3 * result.H0_error < 0.06 * H0
    assert abs(result.sigma_v - 200) < 3 * result.sigma_v_error < 120
    assert result.chi2_per_object == pytest.approx(1, abs=4 * np.sqrt(2 / 2000))


def test_a_dispersion_far_from_the_first_guess_is_found():
    found = solve(gaussian_survey(1000, seed=2, sigma_v=450)[0])
    assert abs(found.sigma_v - 450) < 3 * found.sigma_v_error < 120


def test_the_errors_of_the_map_match_its_distance_from_the_truth(survey, result):
    velocity, density = survey[1].smoothed(10).on_grid(result.x.values.astype(np.float32))
    # Errors from 12 draws inflate the rms pull by √(12/10).
    assert pulls(result.velocity, velocity, result.velocity_error) == pytest.approx(1.1, abs=0.2)
    assert pulls(result.density, density, result.density_error) == pytest.approx(1.1, abs=0.1)
    centre = {"x": 0, "y": 0, "z": 0}
    assert result.velocity_error.sel(centre).max() < 0.5 * result.velocity_expected


def test_objects_get_better_distances_with_honest_errors(survey, result):
    table = survey[0]
    for name in ("distance", "velocity"):
        found, error = result[f"posterior_{name}"], result[f"posterior_{name}_error"]
        assert pulls(found, table[f"true_{name}"], error) == pytest.approx(1, abs=0.12)
    from_redshift = (result.redshift_distance - table.true_distance).std()
    assert (result.posterior_distance - table.true_distance).std() < 0.9 * from_redshift


def test_held_out_objects_are_predicted_but_less_well_than_those_fitted(result):
    assert (result.residual**2).mean() < result.cv_chi2 < result.cv_chi2_no_flow
    assert result.cv_slope == pytest.approx(1, abs=0.25)


def test_catalogue_flows_agree_with_the_truth(survey, result):
    truth = survey[1].bulk_flow(result.mv_radius.values)
    error = np.sqrt(np.einsum("rpp->rp", result.mv_flow_covariance))
    assert pulls(result.mv_flow.values[:2], truth[:2], error[:2]) < 2
    expected = np.sqrt(np.einsum("pp->p", result.mv_flow_expected.sel(mv_radius=50)))
    assert expected == pytest.approx(float(result.bulk_flow_expected.sel(radius=50)), rel=0.1)


@pytest.mark.parametrize("drift", [0, 0.03])
def test_h0_its_error_and_the_bulk_flow_are_those_of_a_dense_solve(drift):
    table = gaussian_survey(300, seed=3)[0]
    options = {"zero_point_drift": drift, "error_scale": 1, "outlier_share": 0, "axes": "galactic"}
    found = solve(table, estimator="redshift", sigma_v=250, cz_min=1500, cell=5, **options)
    catalog = prepare(table, 0.3, 1500, None, h=float(found.H0) / 100)
    s, sigma = catalog.redshift_distance.values, catalog.sigma_ln.values
    unit = SkyCoord(catalog.glon.values, catalog.glat.values, unit="deg").cartesian.xyz.value.T
    z = catalog.cz_cmb.values / 299792.458
    kappa = (1 + z) / (100 * np.sqrt(0.3 * (1 + z) ** 3 + 0.7)) - s / 299792.458
    noise = np.diag((s * sigma) ** 2 + (250 * kappa) ** 2)
    knots = 0.35 * np.arange(-3, 12)
    splines = BSpline.design_matrix(np.log1p(s / 50), knots, 3).toarray() * s[:, None]
    noise += drift**2 * 315 / 151 * splines @ splines.T
    nodes, values = (s[:, None] * unit, unit, 0 * s), s * np.log(s / catalog.distance.values)
    dense = DenseFilter(
        SPECTRUM, RATE, nodes, np.diag(kappa), values, lambda _: noise + np.outer(s, s)
    )
    error = (s @ np.linalg.solve(dense.signal + noise, s)) ** -0.5
    assert abs(s @ dense.weights) < 0.1 * error
    assert found.H0_error / found.H0 == pytest.approx(error, rel=0.05)
    flow = dense.velocity(np.zeros((1, 3)), sphere(50))[0]
    assert found.bulk_flow.sel(radius=50).values == pytest.approx(flow, abs=5)


def test_each_survey_has_its_own_zero_point(survey, result):
    table = survey[0].copy(deep=True)
    north = table.glat.values > 0
    table["survey"] = ("galaxy", np.where(north, "north\x1b[2J", "süd"))
    same = solve(table, sigma_v=200)
    table["mu"] += 0.4 * north
    shifted = solve(table, sigma_v=200)
    ratio = (shifted.sample_H0 / same.sample_H0).values
    assert ratio == pytest.approx([10**-0.08, 1], abs=0.002)
    assert np.abs(shifted.bulk_flow - same.bulk_flow).max() < 5
    assert "\x1b" not in summary(shifted)


def test_axes_turn_the_grid_and_the_vectors_alike(survey, result):
    turned = solve(survey[0], sigma_v=float(result.sigma_v), smoothing=10)

    def to_supergalactic(vector):
        point = SkyCoord(*vector * units.m, frame="galactic", representation_type="cartesian")
        return point.supergalactic.cartesian.xyz.value

    flow = to_supergalactic(result.bulk_flow.sel(radius=50).values)
    assert turned.bulk_flow.sel(radius=50).values == pytest.approx(flow, abs=3)
    there = dict(zip("xyz", to_supergalactic(np.array([40.0, -20, 30])), strict=True))
    velocity = to_supergalactic(result.velocity.sel(x=40, y=-20, z=30).values)
    assert turned.velocity.interp(there).values == pytest.approx(velocity, abs=15)
    plane = turned.velocity.sel(z=0).values - result.slice_velocity.sel(plane="SGZ").values
    assert np.nanmax(np.abs(plane)) < 10


@pytest.mark.parametrize("estimator", ["hybrid", "mean-distance", "modified", "coupled"])
def test_wild_outliers_are_flagged_and_left_out(survey, estimator):
    table = survey[0].isel(galaxy=slice(600)).copy(deep=True)
    table["mu"][np.argsort(table.cz_cmb.values)[[300, 400]]] += np.array([12, -9])
    found = solve(table, estimator=estimator, sigma_v=200, cz_max=10_000, cell=16)
    assert found.outlier.sum() == 2
    assert np.isnan(found.posterior_velocity[found.outlier]).all()
    assert abs(found.H0 - H0) < 3 * found.H0_error


def test_a_selection_that_misplaces_the_distance_scale_is_refused(survey):
    """A cut on measured distance is no selection S(r), so no inferred one can describe it."""
    cut = survey[0].isel(galaxy=survey[0].mu < survey[0].mu.median())
    with pytest.raises(InputError, match="cannot get this catalogue's selection"):
        solve(cut, estimator="mean-distance", sigma_v=200, cell=16)


def test_log_ratios_give_no_h0(survey):
    found = solve(survey[0].assign_attrs(nominal_h=0.6766), sigma_v=200, cell=16)
    assert np.isnan(found.H0)
    assert "not measured" in summary(found)


@pytest.mark.parametrize(
    ("rows", "options", "cause"),
    [
        (5, {}, "at least 10 objects"),
        (100, {"estimator": "modified"}, "too few to infer"),
        (300, {"relation": "forward", "estimator": "hybrid"}, "selection S.d. of a forward"),
        (300, {"relation": "corrected", "estimator": "hybrid"}, "already corrected"),
        (300, {"mv_radii": [200]}, "must not exceed"),
        (300, {"relation": "corrected", "estimator": "coupled"}, "already corrected"),
        (300, {"folds": 1}, "at least 2"),
    ],
)
def test_what_cannot_be_done_is_refused(survey, rows, options, cause):
    with pytest.raises(InputError, match=cause):
        solve(survey[0].isel(galaxy=slice(rows)), sigma_v=200, cell=16, **options)


def test_every_number_has_units(result):
    for name, variable in result.variables.items():
        assert "long_name" in variable.attrs, name
        assert "units" in variable.attrs or variable.dtype.kind == "U", name


def test_fits_holds_the_same_map(result, tmp_path):
    write_fits(result.assign_attrs(source="größe.csv"), tmp_path / "map.fits")
    with fits.open(tmp_path / "map.fits") as file:
        file.verify("exception")
        header, cube = file["VELOCITY"].header, file["VELOCITY"].data
        x, y, z = (round((at - header["CRVAL1"]) / header["CDELT1"]) for at in (40, -20, 30))
        assert (cube[:, z, y, x] == result.velocity.sel(x=40, y=-20, z=30).values).all()
        assert file[0].header["H0"] == pytest.approx(float(result.H0))
        assert (file["BULK_FLOW"].data["bulk_flow"] == result.bulk_flow.values).all()
        assert len(file["OBJECTS"].data) == result.sizes["galaxy"]
