"""A table's covariance: how it is read, merged and fitted."""

import gzip

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st

from pecvel import read_catalog
from pecvel.catalogs.correlations import MOST_CORRELATED, correlations_of
from pecvel.catalogs.merging import merge
from pecvel.catalogs.schema import directions
from pecvel.errors import InputError
from pecvel.fields.wiener.stored import stored_problem
from sky import H0, gaussian_survey, solve

OBSERVED = ["glon", "glat", "cz_cmb", "mu", "mu_err"]
FIXED = {"cell": 20, "sigma_v": 200, "error_scale": 1, "outlier_share": 0, "zero_point_drift": 0}


def frame(count, seed=1, mu_err=0.1):
    cz = np.random.default_rng(seed).uniform(2500, 12_000, count)
    return gaussian_survey(count, seed, mu_err=mu_err, cz=cz)[0][OBSERVED].to_pandas()


def random_covariance(count, seed=0):
    modes = np.random.default_rng(seed).normal(0, 0.03, (count, 3))
    return 0.01 * np.eye(count) + modes @ modes.T


def covariance_of(catalog):
    rows, shared = correlations_of(catalog)
    correlation = np.eye(catalog.sizes["galaxy"])
    correlation[np.ix_(rows, rows)] = shared
    return correlation * np.outer(catalog.mu_err, catalog.mu_err)


def test_every_form_of_file_gives_the_matrix_of_the_rows_that_are_left(tmp_path):
    table, matrix = frame(6), random_covariance(6)
    table.loc[2, "mu"] = np.nan
    table.to_csv(tmp_path / "a.csv", index=False)
    column = "6\n" + "".join(f"{x:.17g}\n" for x in matrix.ravel())
    np.save(tmp_path / "a.npy", matrix)
    np.savetxt(tmp_path / "square.csv", matrix, delimiter=",", header="a comment")
    (tmp_path / "a.cov").write_text(column)
    (tmp_path / "windows.cov").write_text(column, "utf-8-sig", newline="\r\n")
    (tmp_path / "a.gz").write_bytes(gzip.compress(column.encode()))
    kept = np.delete(np.delete(matrix, 2, 0), 2, 1)
    files = [tmp_path / n for n in ("a.npy", "square.csv", "a.cov", "windows.cov", "a.gz")]
    for source in [matrix, *files]:
        for catalog in (tmp_path / "a.csv", table, xr.Dataset(table.rename_axis("galaxy"))):
            assert covariance_of(read_catalog(catalog, covariance=source)) == pytest.approx(kept)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (np.eye(5), "size is 5 by 5, but the table has 6 rows"),
        (np.ones(36), "size is 36, but"),
        (np.eye(6) + np.eye(6, k=1) / 10, "not symmetric: row 1, column 2"),
        (np.ones((6, 6)), "not positive definite"),
        (-np.eye(6), "not positive definite: row 1 has the variance -1"),
        (np.full((6, 6), np.nan), "not finite"),
        (100 * np.eye(6), "not the inverse"),
        ("5\n" + "0.1\n" * 25, "size is 5 by 5"),
        ("6\n" + "0.1\n" * 30, "need 36 entries, and it has 30"),
        ("<html>", "no matrix of numbers"),
        ("", "it has 0"),
    ],
)
def test_a_bad_matrix_is_refused_with_its_cause(tmp_path, content, cause):
    if isinstance(content, str):
        (tmp_path / "a.cov").write_text(content)
        content = tmp_path / "a.cov"
    with pytest.raises(InputError, match=cause):
        read_catalog(frame(6), covariance=content)


def test_a_matrix_over_the_limit_is_refused_unread():
    with pytest.raises(InputError, match="over the limit of 5,000"):
        read_catalog(frame(MOST_CORRELATED + 1), covariance="absent.npy")


@pytest.mark.parametrize("shared", [False, True])
def test_the_velocity_term_is_subtracted_whether_or_not_repeats_share_it(shared):
    supernova = np.r_[np.arange(20), 0, 1, 2]
    table, matrix = frame(20).iloc[supernova].assign(id=supernova + 1), random_covariance(23)
    term = 5 / np.log(10) * 300 / table.cz_cmb.values
    same = supernova[:, None] == supernova if shared else np.eye(23)
    held = matrix + same * np.outer(term, term)
    found = read_catalog(table, covariance=held, error_velocity=300)
    assert covariance_of(found) == pytest.approx(matrix)
    with pytest.raises(InputError, match="give the covariance with the original table"):
        read_catalog(found, covariance=held)


def test_a_row_that_lacks_the_velocity_term_keeps_its_own_error():
    table, matrix = frame(20), random_covariance(20)
    term = np.r_[0, 5 / np.log(10) * 800 / table.cz_cmb.values[1:]]
    matrix[0] /= 2
    matrix[:, 0] /= 2
    found = read_catalog(table, covariance=matrix + np.diag(term**2), error_velocity=800)
    assert covariance_of(found) == pytest.approx(matrix)
    assert found.errors_replaced == 1


@given(st.integers(0, 10**6))
def test_a_merged_modulus_has_the_covariance_of_the_mean_that_it_is(seed):
    rng = np.random.default_rng(seed)
    unit = np.r_[np.arange(5), rng.integers(0, 5, 4)]
    place = {"glon": 50.0 * unit, "glat": 0 * unit + 20.0, "cz_cmb": 0 * unit + 7000.0}
    table = pd.DataFrame(place | {"mu": 35 + rng.normal(0, 0.1, 9), "mu_err": 0.1, "id": unit + 1})
    matrix = random_covariance(9, seed) + 0.01 * (unit[:, None] == unit)
    catalog = read_catalog(table, covariance=matrix)
    merged = merge(catalog)
    weights = np.transpose(
        [merge(catalog.assign(mu=catalog.mu + x)).mu - merged.mu for x in np.eye(9)]
    )
    assert covariance_of(merged) == pytest.approx(weights @ matrix @ weights.T)
    best = [np.linalg.inv(matrix[np.ix_(unit == i, unit == i)]).sum() ** -0.5 for i in range(5)]
    assert merged.mu_err.values == pytest.approx(best, rel=0.01)


@pytest.fixture(scope="module")
def patchy():
    """Distances whose errors are mostly shared within patches of the sky, and their covariance."""
    table, rng = frame(400, mu_err=0.06), np.random.default_rng(3)
    patch = (table.glon.values // 18).astype(int)
    table["mu"] += rng.normal(0, 0.15, 20)[patch]
    return table, 0.06**2 * np.eye(400) + 0.15**2 * (patch[:, None] == patch)


def test_a_map_is_the_dense_solution_for_its_covariance(patchy):
    table, matrix = patchy
    table = table.assign(mu=table.mu + 4 * (table.index == 7))
    found = solve(
        read_catalog(table, covariance=matrix), estimator="redshift", cz_max=11_000, **FIXED
    )
    assert found.outlier.sum() == 1
    kept = found.row.values[found.residual.notnull()] - 1
    posterior = stored_problem(found)[0].posterior()
    data, fitted = posterior.data, found.isel(galaxy=found.residual.notnull())
    lever = fitted.redshift_distance.values * np.log(10) / 5
    noise = matrix[np.ix_(kept, kept)] * np.outer(lever, lever)
    np.fill_diagonal(noise, data.variance)
    signal = np.array([data.operator.read(posterior.field_of(x).meshes) for x in np.eye(len(kept))])
    scale = -fitted.redshift_distance.values
    weights = np.linalg.solve(signal + noise, np.c_[data.values, scale])
    error = (scale @ weights[:, 1] + 0.3**-2) ** -0.5
    offset = error**2 * scale @ weights[:, 0]
    left = weights[:, 0] - offset * weights[:, 1]
    assert float(found.chi2_per_object) == pytest.approx(data.values @ left / len(kept), rel=0.005)
    assert float(found.H0_error / found.H0) == pytest.approx(error, rel=0.01)
    flow = posterior.field_of(left).bulk_flow([100.0])[0]
    assert found.bulk_flow.sel(radius=100).values == pytest.approx(flow, abs=1)
    response = fitted.redshift_distance.values / fitted.cz_cmb.values
    terms = np.c_[response[:, None] * directions(fitted), scale]
    least = np.linalg.inv(terms.T @ np.linalg.solve(noise, terms))[:3, :3]
    assert np.trace(found.ml_flow_covariance) == pytest.approx(np.trace(least), rel=0.1)
    assert abs(found.H0 - H0) < 3 * found.H0_error
    assert found.H0_error / found.H0 > np.log(10) / 5 * 0.15 / np.sqrt(20)


@pytest.mark.parametrize("factor", [1, 0.5])
def test_the_fitted_factor_scales_the_whole_matrix(patchy, factor):
    table, matrix = patchy
    found = solve(read_catalog(table, covariance=factor**2 * matrix), cell=15)
    assert abs(found.error_scale - 1 / factor) < 3 * found.error_scale_error < 0.45 / factor
    assert float(found.chi2_per_object) == pytest.approx(1, abs=0.15)


@pytest.mark.parametrize("shared", [0, 1e-12])
def test_a_diagonal_matrix_gives_the_plain_map(shared):
    table = frame(200).assign(mu_err=np.linspace(0.08, 0.14, 200))
    matrix = np.diag(table.mu_err**2) + shared
    plain = solve(read_catalog(table), cell=20)
    found = solve(read_catalog(table.drop(columns="mu_err"), covariance=matrix), cell=20)
    for name in ("H0", "H0_error", "sigma_v", "error_scale", "ml_flow", "posterior_velocity"):
        assert found[name].values == pytest.approx(plain[name].values, rel=1e-3, abs=0.01), name


def test_an_estimator_that_cannot_take_shared_errors_is_refused(patchy):
    with pytest.raises(InputError, match="cannot take errors that objects share"):
        solve(read_catalog(patchy[0], covariance=patchy[1]), estimator="coupled")
