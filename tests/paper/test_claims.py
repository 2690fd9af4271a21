"""Tables 1 and 2, the verdicts on the paper's claims, and their pages."""

import re

import numpy as np
import pytest
import xarray as xr

from pecvel.catalogs.toy import ToyModel
from pecvel.core import storage
from pecvel.core.markdown import plus_minus, table
from pecvel.core.measured import Measured
from pecvel.fields.placements import PLACEMENTS, Placed
from pecvel.paper.claims import appendices, filters, toy_model
from pecvel.paper.claims.velocities import wave_response
from pecvel.paper.claims.verdict import Claim
from pecvel.paper.pages import tables
from pecvel.paper.tables import excess_infall
from pecvel.paper.toy_profiles import exact_curves
from pecvel.stages import claims, fig6, toy
from support import succeeds

FIELDS = ["true", "observed_distance", "redshift", "wiener", "wiener_as_printed"]
# Established by derivation. Section 7.1 and the marginal bias of V_obs(s) are tested apart.
WRONG = {
    *("inverse_scatter", "selected_log", "selected_mean", "fls_jacobian", "mean_not_monotonic"),
    *("shift_toy", "shift_appendix", "dispersion_length", "shift_uncorrelated", "unbiased_scale"),
    *("toy_scatter", "mild_bias_printed", "crossover", "plane_modulus", "plane_width_brightness"),
    *("plane_bias_brightness", "sign_of_f", "resampled_unbiased", "resampled_shift"),
}
UNTESTED = {"autoencoder", "filter_unbiased", "growth_rate_unbiased"}


def section_7(widths=(0.18, 0.23, 0.17, 0.13, 0.13), smoothing=20.0):
    """Stand-ins for the two results of the simulation; by default, just what the paper prints."""
    values = {"sigma": widths, "ratio": np.divide(widths, widths[0]), "correlation": [0.99] * 5}
    values |= {f"{name}_error": [0.001] * 5 for name in values}
    fig5 = xr.Dataset({name: ("field", list(v)) for name, v in values.items()}, {"field": FIELDS})
    dims = ("filter", "density")
    sparse = xr.Dataset(
        {
            "amplitude": (dims, [[0.4, 1.0]]),
            "amplitude_error": (dims, [[0.01, 0.01]]),
            "density_for_printed": ("filter", [np.nan]),
            "printed_amplitude": 0.72,
        },
        {"filter": ["wiener"], "density": [1e-5, 0.1]},
    )
    return fig5.assign_attrs(smoothing=smoothing, distance_error=10.0), sparse


@pytest.fixture(scope="module")
def claims_data(toy_data, tables_data, fig6_data):
    settings = claims.Settings(galaxies=100_000)
    return claims.run(settings, toy_data, tables_data, *section_7(), fig6_data, seed=1)


def test_table_1_gives_the_papers_answers(tables_data):
    answers = tables_data["answer"].transpose("relation", "question").values.tolist()
    assert answers == [["yes", "no", "yes", "yes", "no"], ["yes", "yes", "yes", "no", "yes"]]
    cell = tables_data.sel(question="limited", relation="forward")
    assert float(cell["effect"]) == pytest.approx(-0.04604, abs=4 * float(cell["effect_error"]))


@pytest.mark.parametrize(
    ("name", "coordinate", "estimator"),
    [
        ("distance", "d", "observed"),
        ("mean-distance", "rbar", "mean"),
        ("observed-at-mean-distance", "rbar", "observed"),
        ("sampled-distance", "rhat", "sampled"),
        ("true-at-distance", "d", "true"),
        ("redshift", "s", "observed"),
    ],
)
def test_table_2_biases_agree_with_quadrature(tables_data, name, coordinate, estimator):
    model, (near, far) = ToyModel(), tables_data["window"].values
    curve = exact_curves(model).sel(coordinate=coordinate, estimator=estimator)
    x = curve["position"].values
    weight = np.gradient(curve["probability"].values) * (near < x) * (x < far)
    exact = np.average(np.sign(80 - x) * (curve["velocity"] - model.velocity(x)), weights=weight)
    cell = tables_data.sel(placement=name, case="flow")
    assert float(cell["bias"]) == pytest.approx(exact, abs=4 * float(cell["bias_error"]))


def test_table_2_finds_false_flows_at_rest_and_smearing_by_dispersion(tables_data):
    at_rest = tables_data["unbiased"].sel(case="rest").to_series()
    assert set(at_rest.index[~at_rest]) == {
        "distance",
        "observed-at-mean-distance",
        "sampled-distance",
    }
    assert tables_data["unbiased"].sel(placement="true").all()
    assert tables_data["bias"].sel(placement="redshift", case="dispersed") < -20


def test_excess_infall_by_hand():
    placed = Placed(np.array([30.0, -30, 999]), np.array([70.0, 90, 150]))
    assert excess_infall(placed, lambda r: 10 + 0 * r, 80, np.array([60, 100])) == pytest.approx(
        (30, 10)
    )


@pytest.mark.parametrize(("wavelength", "expected"), [(120, 0.9382), (60, 0.7600), (30, 0.1400)])
def test_dispersion_damps_a_wave(wavelength, expected):
    assert wave_response(wavelength, 250) == pytest.approx(expected, abs=2e-4)


@pytest.mark.parametrize(
    ("relation", "measured", "rounding", "verdict"),
    [
        ("=", (10.3, 0.1), 0, "reproduced"),
        ("=", (10.5, 0.1), 0, "not reproduced"),
        ("=", (10.5, 0.1), 0.5, "reproduced"),
        ("=", (9, 3), 0, "inconclusive"),
        ("=", (np.nan, 1), 0, "inconclusive"),
        ("≈", (10.9, 0), 0, "reproduced"),
        ("≈", (8.9, 0), 0, "not reproduced"),
        ("≠", (9, 0.1), 0, "reproduced"),
        ("≠", (9, 1), 0, "inconclusive"),
        ("<", (9, 0.1), 0, "reproduced"),
        ("<", (11, 0.1), 0, "not reproduced"),
        (">", (11, 0.1), 0, "reproduced"),
        (">", (9, 0.1), 0, "not reproduced"),
    ],
)
def test_verdict(relation, measured, rounding, verdict):
    assert Claim("x", "§1", "x", relation, 10, Measured(*measured), rounding).verdict == verdict


def test_the_verdicts_single_out_the_papers_errors(claims_data):
    verdicts = claims_data["verdict"].to_series().drop("redshift_flow")
    assert verdicts.index.is_unique
    assert set(verdicts.index[verdicts == "not reproduced"]) == WRONG
    assert set(verdicts.index[verdicts == "not tested"]) == UNTESTED
    assert (verdicts == "inconclusive").sum() <= 1
    assert claims_data["note"].sel(claim=list(UNTESTED)).values.all()


def test_section_7_verdicts_follow_the_data():
    def verdicts(**changes):
        return {claim.name: claim.verdict for claim in filters.claims(*section_7(**changes))}

    measured = verdicts(widths=(0.043, 0.056, 0.041, 0.042, 0.064))
    assert measured["width_true"] == measured["ratio_wiener"] == "not reproduced"
    assert measured["ratio_observed_distance"] == measured["ratio_redshift"] == "reproduced"
    assert verdicts(smoothing=10.0)["width_true"] == "not tested"


def test_another_galaxy_does_not_test_figure_6():
    other = fig6.run(fig6.Settings(distance=70, steps=200), seed=1)
    found = {c.name: c.verdict for c in appendices.claims(other, 10_000, np.random.default_rng(1))}
    assert found["gibbs_mean"] == "not tested"


def test_a_toy_with_no_flow_says_why_it_tests_no_peak():
    at_rest = toy.run(toy.Settings(amplitude=0, galaxies=1000), seed=1)
    untested = {c.name: c.note for c in toy_model.claims(at_rest) if c.verdict == "not tested"}
    assert untested == dict.fromkeys(["sampled_lower", "mild_bias"], "this toy has no flow")


def test_the_command_writes_a_row_for_every_claim(claims_data, tmp_path):
    storage.write(claims_data, tmp_path / "claims.nc")
    succeeds(
        "pecvel",
        "tabulate",
        "pecvel.paper.pages.claims",
        tmp_path / "claims.nc",
        tmp_path / "claims.md",
    )
    lines = (tmp_path / "claims.md").read_text(encoding="utf-8").splitlines()
    rows = [re.split(r"(?<!\\)\|", line)[1:-1] for line in lines if line.startswith("|")][2:]
    assert [row[4].strip(" *") for row in rows] == claims_data["verdict"].values.tolist()
    assert any(row[2] == " = 15 (0.5) " and row[3].startswith(" 25.0") for row in rows)
    assert not any("nan" in cell.split() for row in rows for cell in row)


def test_the_tables_page_carries_every_measurement(tables_data):
    page = tables.page(tables_data)
    for entry in PLACEMENTS.values():
        assert f"| {entry.symbol} | {entry.recipe} |" in page
    cell = tables_data.sel(placement="distance", case="rest")
    assert f"no: {plus_minus(float(cell['bias']), float(cell['bias_error']))}" in page


def test_markdown_cells():
    assert table(["a", "b"], [["P(r|d)", 1]]) == "| a | b |\n| --- | --- |\n| P(r\\|d) | 1 |"
    cells = [
        plus_minus(*pair) for pair in [(1.23456, 0.0123), (1234.5, 321), (-0.0, 0), (np.nan, 1)]
    ]
    assert cells == ["1.235 ± 0.012", "1234 ± 321", "0", "–"]
