"""The stages of Figures 1-3 and 6 and of the small figures, against independent numbers."""

from dataclasses import replace
from importlib import import_module

import numpy as np
import pytest

from pecvel.catalogs.toy import ToyModel, model_of, toy_catalog
from pecvel.config.tree import Config, read_file
from pecvel.core import storage
from pecvel.core.render import render
from pecvel.errors import InputError
from pecvel.stages import fig1, fig2, fig3, fig6, toy
from support import ROOT, refusal, succeeds

TRIALS = ["fls", "fundamental_plane", "forward_selection", "resampling"]


def trial(name, catalog, **settings):
    stage = import_module(f"pecvel.stages.{name}")
    return stage.run(stage.Settings(**settings), catalog, seed=1)


def assert_scatters_about(data, name, expected):
    pull = ((data[name] - expected) / data[f"{name}_error"]).values
    assert np.abs(pull).max() < 4.5
    assert 0.4 < np.sqrt(np.mean(pull**2)) < 1.6


@pytest.fixture(scope="module")
def trials(toy_data):
    return {name: trial(name, toy_data, galaxies=30_000) for name in TRIALS}


def test_the_default_settings_are_the_librarys_toy(toy_data):
    model, default = model_of(toy_data), ToyModel()
    assert replace(model, survey=default.survey) == default
    assert replace(model.survey, relation=default.survey.relation) == default.survey
    assert model.sigma_ln == pytest.approx(default.sigma_ln)


def test_a_catalogue_remembers_its_model():
    model = ToyModel(scale=4, angle=12, r_max=90)
    catalog = toy_catalog(model, np.random.default_rng(0), 10)
    assert model_of(catalog) == model
    with pytest.raises(InputError, match="not drawn from the toy model"):
        model_of(catalog.drop_attrs())


def test_figure_1_histograms_follow_the_exact_densities(toy_data):
    data = fig1.run(fig1.Settings(bin_width=2), toy_data)
    assert 2 * data["density"].sum("bin").values == pytest.approx(1)
    for name in ("r", "d"):
        one = data.sel(coordinate=name, bin=slice(20, 190))
        assert_scatters_about(one, "density", np.interp(one["bin"], one["position"], one["exact"]))


def test_figure_2_slopes(toy_data):
    data = fig2.run(fig2.Settings(points=50), toy_data)
    expected = {"r_on_d": 0.893, "d_on_r": 1, "r_on_rbar": 1, "rbar_on_r": 0.901}
    assert data["slope"].to_series().to_dict() == pytest.approx(expected, abs=0.01)
    assert data["exact_slope"].to_series().to_dict() == pytest.approx(expected, abs=0.001)
    assert data.sizes["galaxy"] == 50


def test_the_printed_parameters_give_their_own_slopes():
    settings = Config.parse(read_file(ROOT / "config/as_printed.yaml"))
    data = fig2.run(settings.fig2, toy.run(settings.toy, seed=1))
    assert_scatters_about(data, "slope", np.array([0.7042, 1, 1, 0.7473]))


def test_figure_3_bin_means(toy_data):
    data = fig3.run(fig3.Settings(bin_width=10), toy_data).rename(error="velocity_error")
    observed = data["expected"].sel(bin=65, estimator="observed")
    assert observed.values == pytest.approx([207.3, 193.1, 566.7, 582.0, 460.9], abs=0.15)
    inner = data.sel(bin=slice(20, 180))
    assert_scatters_about(inner, "velocity", inner["expected"])


def test_figure_6_moments(fig6_data):
    r, velocity = fig6_data["r"], fig6_data["V"]
    assert r.dims == velocity.dims == ("sample",)
    assert (float(r.mean()), float(r.std())) == pytest.approx((99.58, 2.77), abs=0.05)
    assert float(velocity.mean()) == pytest.approx(21, abs=4)
    assert float(fig6_data["correlation"]) == pytest.approx(-0.6995, abs=0.01)
    core = fig6_data.sel(r_bin=slice(92, 107))
    assert_scatters_about(core, "r_density", core["r_exact"].interp(r_node=core["r_bin"]))


def test_figure_6_errors_match_the_scatter_between_seeds():
    runs = [fig6.run(fig6.Settings(steps=1500, burn_in=50), seed=seed) for seed in range(40)]
    for name in ("r_mean", "V_sd", "correlation"):
        value, error = np.array([(run[name], run[f"{name}_error"]) for run in runs]).T
        assert error.mean() == pytest.approx(value.std(ddof=1), rel=0.35)


def test_figure_6_takes_the_other_likelihood_and_prior():
    data = fig6.run(fig6.Settings(lognormal=True, volume_prior=True, steps=100), seed=1)
    assert float(data["r_exact_mean"]) == pytest.approx(99.7962, abs=1e-4)


def test_counts_recover_the_mean_distance_but_a_forward_survey_needs_its_selection(trials):
    data = trials["fls"]
    assert_scatters_about(data, "truth", data["exact"].interp(distance=data["bin"]))
    inverse, forward = (data.sel(relation=name) for name in ("inverse", "forward"))
    assert_scatters_about(inverse, "counts", inverse["exact"])
    assert_scatters_about(forward, "corrected", forward["exact"])
    assert (forward["exact"] - forward["counts"]).sel(distance=slice(100, None)).min() > 3


def test_only_the_dispersion_plane_is_unbiased_at_fixed_distance(trials):
    data = trials["fundamental_plane"]
    assert_scatters_about(data, "bias", data["exact"].interp(distance=data["bin"]))
    at_100 = data["exact"].sel(given="r").interp(distance=100) / np.log(10)
    assert at_100.sel(form=["brightness", "dispersion"]).values == pytest.approx(
        [-0.028, 0], abs=2e-4
    )


def test_the_counted_selection_removes_the_forward_bias(trials):
    data = trials["forward_selection"]
    gap = abs(data["selection"] - data["exact_selection"])
    assert (gap <= 4 * data["selection_error"] + 1e-3).all()
    assert_scatters_about(data, "bias", data["exact_bias"])
    assert data["exact_bias"].interp(bin=100).values == pytest.approx([-0.0454, 0], abs=3e-4)


def test_samples_follow_eq_d1_and_not_eq_d6(trials):
    data = trials["resampling"]
    exact = data.sel(formula="exact")
    assert_scatters_about(data, "density", exact["model_density"].interp(r_hat=data["bin"]))
    assert_scatters_about(data, "shift", exact["model_shift"].interp(r=data["shell"]))
    assert data["model_shift"].interp(r=80).values[:2] == pytest.approx([1.679, 8.588], abs=0.01)


def test_every_figure_is_drawn_from_its_file(toy_data, fig6_data, trials, tmp_path):
    stages = {"fig1": fig1, "fig2": fig2, "fig3": fig3}
    results = {name: stage.run(stage.Settings(), toy_data) for name, stage in stages.items()}
    for name, data in (results | trials | {"fig6": fig6_data}).items():
        assert all("long_name" in variable.attrs for variable in data.variables.values()), name
        storage.write(data, tmp_path / f"{name}.nc")
        stored = storage.read(tmp_path / f"{name}.nc")
        render(f"pecvel.paper.figures.{name}", stored, [tmp_path / f"{name}.png"])
        assert (tmp_path / f"{name}.png").stat().st_size > 30_000


def test_the_theory_target_needs_no_simulation(tmp_path):
    plan = succeeds("pecvel", "run", "theory", "--dry-run", cwd=tmp_path)
    text = plan.stdout + plan.stderr
    assert all(f"figures/{name}.pdf" in text for name in ["fig1", "fig2", "fig3", "fig6", *TRIALS])
    assert "tables.md" in text
    assert "snapshot" not in text
    assert "linear_power" not in text


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"toy": {"width_scatter": 0}}, "toy.width_scatter = 0"),
        ({"toy": {"amplitude": -2}}, "toy.amplitude = -2"),
        ({"toy": {"r_max": 50}}, "resampling.distance = 80 lies beyond"),
        ({"fig6": {"distance": -1}}, "fig6.distance = -1"),
    ],
)
def test_bad_settings(values, cause):
    with pytest.raises(InputError, match=cause):
        Config.parse(values)


def test_a_galaxy_with_no_support_is_refused_in_one_line(tmp_path):
    arguments = [
        "--settings",
        '{"distance": 10, "distance_error": 1}',
        "--arguments",
        '{"seed": 1}',
    ]
    assert "no support" in refusal(
        "pecvel", "stage", "fig6", *arguments, "--out", tmp_path / "x.nc"
    )
    assert not list(tmp_path.iterdir())
