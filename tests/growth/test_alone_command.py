"""`pecvel growth` without a redshift survey, on tables as users have them."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from astropy.coordinates import SkyCoord
from astropy.cosmology import FlatLambdaCDM
from click.testing import CliRunner

from pecvel import plot
from pecvel.catalogs.export import write_csv
from pecvel.cli.main import commands
from pecvel.errors import InputError
from pecvel.growth import growth
from pecvel.growth.alone.summary import alone_summary
from sky import FLAWS, H0, RATE, C, gaussian_survey, solar_doppler, spoilt
from spirals import observed
from support import assert_described, pecvel, refusal, toy_cosmology

TRUE = RATE * 0.8102


@pytest.fixture(scope="module")
def fit(tmp_path_factory):
    cosmology = toy_cosmology(tmp_path_factory.mktemp("cosmology"))
    usual = {"cosmology": cosmology, "scan": False, "damping": 8}
    return lambda table, **options: growth(table, **usual | options)


@pytest.fixture(scope="module")
def table():
    cz = np.random.default_rng(0).uniform(2500, 10_000, 600)
    return gaussian_survey(600, 3, mu_err=0.12, cz=cz)[0]


@pytest.fixture(scope="module")
def usual(fit, table):
    return fit(table)


def test_the_command_writes_prints_and_draws_what_python_gives(table, tmp_path):
    write_csv(table, path := tmp_path / "a.csv")
    said = pecvel("growth", path, "--out", tmp_path / "a.nc", "--figures", tmp_path / "figures")
    found = xr.load_dataset(tmp_path / "a.nc")
    assert_described(found)
    assert growth(path, scan=False).fsigma8 == found.fsigma8
    low, high = found.fsigma8_interval.values
    assert f"{found.fsigma8:.3f} +{high - found.fsigma8:.3f} −{found.fsigma8 - low:.3f}" in said
    assert "The model describes the data." in said
    assert abs(found.fsigma8 - TRUE) < 3 * found.fsigma8_error < TRUE
    assert 0 < found.fsigma8_modelling_error < found.fsigma8_error / 2
    assert found.S8 / found.fsigma8 == pytest.approx(0.8102 / 0.424 * 1.018, rel=0.01)
    assert abs(found.H0 - H0) < 3 * found.H0_error
    assert found.cut_cz.values[0] == pytest.approx([4000, 30_000])
    assert found.fsigma8_by_cut_error[1] > found.fsigma8_error
    assert plot.views(found)[0] == "likelihood"
    assert (tmp_path / "figures/likelihood.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize("flaw", FLAWS[1:3])
def test_outliers_and_wrong_errors_leave_it_alone(fit, table, usual, flaw):
    assert abs(fit(spoilt(table, flaw)).fsigma8 - usual.fsigma8) < usual.fsigma8_error / 2


@pytest.mark.parametrize("flaw", ["zero_point_drift", "sky_offset"])
def test_a_bad_calibration_does_not_pass_for_flows(fit, table, usual, flaw):
    shape = np.cos(table.cz_cmb / 2500) if "drift" in flaw else np.sin(np.radians(table.glat))
    found = fit(table.assign(mu=table.mu + 0.3 * shape))
    assert found[flaw] > 2 * usual[flaw]
    assert abs(found.fsigma8 - usual.fsigma8) < usual.fsigma8_error
    assert found.fsigma8_if_calibrated > usual.fsigma8 + usual.fsigma8_error


def test_neither_the_order_of_the_rows_nor_the_zero_point_matters(fit, table, usual):
    found = fit(table.assign(mu=table.mu + 0.7).isel(galaxy=slice(None, None, -1)))
    assert found.log_likelihood.values[100:1000] == pytest.approx(
        usual.log_likelihood.values[100:1000], abs=0.01
    )


def test_redshifts_that_were_corrected_for_flows_give_a_limit_and_a_fault(fit, table):
    still = table.cz_cmb - (1 + table.cz_cmb / C) * table.true_velocity
    found = fit(table.assign(cz_cmb=still))
    assert f"below {found.fsigma8_limit:.2f}, with 95% probability" in alone_summary(found)
    assert found.fsigma8_limit < TRUE / 2
    assert "corrected for them" in found.verdict.splitlines()[0]


def test_few_objects_measure_nothing_and_fewer_are_refused(fit, table):
    poor = table.assign(
        mu=table.mu + np.random.default_rng(1).normal(0, 1, 600), mu_err=0 * table.mu + 1
    )
    found = fit(poor.isel(galaxy=slice(25)))
    assert "fσ8 (linear)          not measured" in alone_summary(found)
    assert plot(found).axes
    with pytest.raises(InputError, match="only 12 objects"):
        fit(table.isel(galaxy=slice(12)))


def test_raw_observables_are_calibrated_first(fit, snapshot):
    found = fit(
        observed(snapshot, "inverse", share=0.1)[0].drop_vars(["mu", "mu_err"], errors="ignore")
    )
    assert np.isnan(found.H0)
    assert abs(found.fsigma8 - found.prior_fsigma8) < 3 * found.fsigma8_error < 0.6


def write_release(folder, table):
    """As Pantheon+ has them: with repeats, far supernovae, and 250 km/s in every error."""
    rng, near = np.random.default_rng(5), table[["glon", "glat", "cz_cmb", "mu"]].to_pandas()
    z = rng.uniform(0.15, 2.3, 40)
    mu = FlatLambdaCDM(H0, 0.3).distmod(z).value
    far = pd.DataFrame({"glon": rng.uniform(0, 360, 40), "glat": 50.0, "cz_cmb": C * z, "mu": mu})
    every = pd.concat([near, far], ignore_index=True)
    rows = every.iloc[number := np.r_[: len(every), :60]]
    sky = SkyCoord(rows.glon, rows.glat, unit="deg", frame="galactic").icrs
    term, same = 5 / np.log(10) * 250 / rows.cz_cmb.values, number[:, None] == number
    matrix = same * (0.12**2 + np.outer(term, term)) + 0.01**2 * (np.eye(len(rows)) + 1)
    columns = {
        "CID": [f"20{n}a" for n in number],
        "IDSURVEY": np.where(rows.cz_cmb > 40_000, 4, 5),
        "zHD": rows.cz_cmb / C + 0.001,
        "zCMB": rows.cz_cmb / C,
        "zHEL": (1 + rows.cz_cmb / C) * solar_doppler(rows.glon.values, rows.glat.values) - 1,
        "MU_SH0ES": rows.mu + rng.normal(0, 0.01, len(rows)),
        "MU_SH0ES_ERR_DIAG": np.sqrt(np.diag(matrix)),
        "RA": sky.ra.deg,
        "DEC": sky.dec.deg,
        "m_b_corr_err_VPEC": term,
    }
    pd.DataFrame(columns).to_csv(folder / "sn.dat", sep=" ", index=False)
    (folder / "sn.cov").write_text("\n".join(map(str, [len(rows), *matrix.ravel()])))
    return matrix


def test_a_supernova_release_gives_what_its_plain_table_gives(fit, table, usual, tmp_path):
    matrix = write_release(tmp_path, table)
    for covariance in (None, tmp_path / "sn.cov"):
        found = fit(tmp_path / "sn.dat", covariance=covariance)
        assert found.sizes["galaxy"] == usual.sizes["galaxy"]
        assert abs(found.fsigma8 - usual.fsigma8) < usual.fsigma8_error / 5
        assert abs(found.sigma_v - usual.sigma_v) < usual.sigma_v_error / 2
    np.save(tmp_path / "short.npy", matrix[1:, 1:])
    line = ["growth", "sn.dat", "--covariance", "short.npy", "--out", "a.nc"]
    assert "size is 699 by 699, but the table has 700" in refusal("pecvel", *line, cwd=tmp_path)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--smoothing 10", "--smoothing needs a redshift survey"),
        ("--gravity-out g.nc", "--gravity-out needs a redshift survey"),
        ("--damping 8 --density-grid g.nc", "--damping is for a fit to velocities alone"),
        ("--redshift-survey s.csv --density-grid g.nc", "not both"),
    ],
)
def test_an_option_of_the_other_fit_is_refused(flags, cause):
    line = f"growth absent.csv --out a.nc {flags}".split()
    with pytest.raises(InputError, match=cause):
        CliRunner().invoke(commands, line, catch_exceptions=False)


def test_python_refuses_them_too(table):
    with pytest.raises(InputError, match="method needs a redshift survey"):
        growth(table, method="redshift")
    with pytest.raises(InputError, match="sky_offset is for a fit to velocities alone"):
        growth(table, "absent.nc", sky_offset=0)
