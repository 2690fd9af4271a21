"""The autoencoder's examples, its network, the filters that it is set against, and the verdicts."""

import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import correlate

import pecvel
from pecvel.core import storage
from pecvel.core.settings import Model
from pecvel.core.sources import import_closure
from pecvel.cosmology.power import Spectrum
from pecvel.errors import InputError
from pecvel.mesh.grid import Grid
from pecvel.paper.autoencoder import settings
from pecvel.paper.autoencoder.examples import make_examples
from pecvel.paper.autoencoder.linear import BestLinear, linear_estimates
from pecvel.paper.autoencoder.meshes import symmetries
from pecvel.paper.autoencoder.scores import ESTIMATORS, compare, scores
from pecvel.paper.autoencoder.training import symmetrised, train
from pecvel.paper.claims import autoencoder as claims

SMALL = {"box": 125.0, "particles": 32, "mesh": 8, "dense": 3e-3}
GRID = Grid(8, 125.0)
TRAINING = settings.TrainingSettings(steps=400, channels=8, smoothing=15)


def both_parts(power, field, training, test):
    chosen = settings.ExampleSettings(training_boxes=training, test_boxes=test, **SMALL)
    return [
        make_examples(chosen, power, field=field, part=part, seed=1, distance_error=10.0)
        for part in ("training", "test")
    ]


@pytest.fixture(scope="module")
def control(linear_power):
    return both_parts(linear_power, "control", 60, 12)


@pytest.fixture(scope="module")
def evolved(linear_power):
    return both_parts(linear_power, "evolved", 16, 4)


@pytest.fixture(scope="module")
def result(linear_power, control, evolved):
    files = []
    for examples, tracers in [(control, "fixed"), (evolved, "dense"), (evolved, "all")]:
        files += [*examples, train(TRAINING, *examples, tracers=tracers, seed=1)]
    return compare(Model(), linear_power, *files)


def test_the_control_converges_to_the_wiener_filter(result):
    found = result.sel(case="control fixed")
    network, wiener = found.sel(estimator="autoencoder"), found.sel(estimator="wiener")
    assert found["learning"][0] > 1.2
    assert network["wiener_ratio"] == pytest.approx(1, abs=0.02)
    assert (abs(network["transfer"] - wiener["transfer"]) < 2 * wiener["transfer_error"]).all()


def test_the_exact_filter_has_the_error_of_theory(result, linear_power):
    rate, spectrum = float(linear_power["growth_rate"]), Spectrum.of(linear_power)
    k = np.reshape(np.meshgrid(*3 * [2 * np.pi * np.fft.fftfreq(8, 125 / 8)]), (3, -1))[:, 1:]
    k2 = (k**2).sum(axis=0)
    signal = (100 * rate * k[2] / k2) ** 2 * spectrum(k2**0.5)
    noise = 100**2 * (10**2 + rate**2 * spectrum.displacement_variance()) / 3e-4
    variance = np.sum(np.exp(-k2 * 15**2) * signal * noise / (signal + noise)) / 125**3
    wiener = result.sel(case="control fixed", estimator="wiener")
    assert abs(wiener["residual"] - variance**0.5) < 2 * wiener["residual_error"]


def test_the_network_beats_every_linear_filter_when_every_particle_is_seen(result):
    found = result.sel(case="evolved all")
    ratio, error = found["ratio"].to_series(), found["ratio_error"].to_series()
    assert ratio["autoencoder"] < 1 - 2 * error["autoencoder"]
    assert ratio["wiener"] > 1 + 2 * error["wiener"]


def test_a_seed_fixes_the_network(control):
    short = TRAINING.model_copy(update={"steps": 10})
    a, b, c = (train(short, *control, tracers="fixed", seed=seed) for seed in (1, 1, 2))
    xr.testing.assert_identical(a, b)
    assert not np.allclose(a["weights"], c["weights"])


def test_the_test_boxes_are_unseen_and_have_the_stated_tracers(evolved):
    training, test = evolved
    assert not np.isin(test["truth"][:, 0, 0, 0], training["truth"]).any()
    density = training["count"].sum(("x", "y", "z")).mean("example") / 125**3
    np.testing.assert_allclose(density, [3e-4, 3e-3, (32 / 125) ** 3], rtol=0.02)


def test_the_papers_filter_is_the_best_for_uniform_tracers(linear_power):
    training, test = both_parts(linear_power, "gaussian", 20, 8)
    truth = np.array([GRID.smooth(one, 15) for one in test["truth"].values])
    found = linear_estimates(training, test, linear_power, "sparse", 15)
    errors = {name: (estimate - truth).std() for name, estimate in found.items()}
    assert errors["wiener"] == pytest.approx(errors["best_linear"], rel=0.02)
    assert errors["wiener"] < 0.8 * truth.std()


def test_the_best_linear_filter_finds_an_exact_relation():
    inputs = np.random.default_rng(1).normal(size=(6, 8, 8, 8, 2))
    velocity, density = inputs[..., 0], inputs[..., 1]
    truth = np.roll(velocity, 1, 1) + np.roll(velocity, 1, 2) + np.roll(density, 1, 3)
    truth += np.roll(velocity, -1, 1) + np.roll(velocity, -1, 2) - np.roll(density, -1, 3)
    best = BestLinear(GRID, inputs[1:], truth[1:])
    np.testing.assert_allclose(best(inputs[0]), truth[0], atol=1e-8)


def test_scores_of_known_estimates():
    truth = np.random.default_rng(1).normal(size=(12, 8, 8, 8))
    gains = np.array([0.8, 0.5, 0.4, 0.75, 2.0])
    found = scores(GRID, truth, gains[:, None, None, None, None] * truth)
    np.testing.assert_allclose(found["ratio"], abs(1 - gains) / 0.5)
    np.testing.assert_allclose(found["wiener_ratio"], abs(1 - gains) / 0.25)
    np.testing.assert_allclose(found["slope"], 1 / gains)
    np.testing.assert_allclose(found["transfer"].T, [gains, gains])
    by_box = np.sqrt((truth**2).reshape(4, -1).mean(axis=1))
    assert found["residual_error"][-1] == pytest.approx(by_box.std(ddof=1) / 2, rel=0.05)


@given(st.integers(0, 2**32))
def test_a_symmetry_commutes_with_gravity(seed):
    def fall(meshes):
        return (np.roll(meshes[..., 1], -1, 2) - np.roll(meshes[..., 1], 1, 2))[..., None]

    rng = np.random.default_rng(seed)
    meshes = rng.normal(size=(4, 4, 4, 2))
    before = meshes.copy()
    for move in symmetries(4, rng):
        np.testing.assert_array_equal(move.undo(move(meshes)), before)
        np.testing.assert_allclose(fall(move(meshes)), move(fall(meshes)))
    # A density cannot give a velocity its sign, so the mean over the symmetries drops that term.
    lopsided = symmetrised(lambda m: fall(m) + m[..., 1:], meshes, rng)
    np.testing.assert_allclose(lopsided, fall(meshes)[..., 0], atol=1e-12)


def test_the_convolution_is_periodic_and_three_dimensional():
    from pecvel.paper.autoencoder.network import convolution

    rng = np.random.default_rng(1)
    mesh, kernel = rng.normal(size=(5, 5, 5, 2)), rng.normal(size=(3, 3, 3, 2))
    parts = [correlate(mesh[..., i], kernel[..., i], mode="wrap") for i in (0, 1)]
    found = convolution(mesh, kernel.transpose(1, 2, 0, 3).reshape(-1, 1))
    np.testing.assert_allclose(found[..., 0], sum(parts), atol=1e-4)


def test_the_verdicts_follow_the_scores():
    cases = ["control fixed", "gaussian sparse", "evolved dense"]
    ratio = np.ones((3, len(ESTIMATORS)))
    ratio[:, 0], ratio[2, 3] = [1.01, 0.95, 0.7], 1.5
    values = {"ratio": ratio, "wiener_ratio": ratio / ratio[:, [3]], "slope": 1 / ratio}
    values |= {f"{name}_error": 0 * ratio + 0.001 for name in values}
    data = xr.Dataset(
        {name: (("case", "estimator"), value) for name, value in values.items()},
        {"case": cases, "estimator": ESTIMATORS, "step": [10]},
    )
    verdicts = {claim.name: claim.verdict for claim in claims.claims(data)}
    held = {"autoencoder", "autoencoder_gaussian_sparse"}
    held |= {"filter_unbiased", "filter_variance_gaussian_sparse"}
    failed = {f"{n}_evolved_dense" for n in ("autoencoder", "filter_variance", "filter_unbiased")}
    assert verdicts == dict.fromkeys(held, "reproduced") | dict.fromkeys(failed, "not reproduced")


def test_the_stored_result_is_drawn(result, tmp_path):
    storage.write(result, tmp_path / "autoencoder.nc")
    learning = pecvel.plot(tmp_path / "autoencoder.nc").axes[0]
    np.testing.assert_array_equal(learning.lines[0].get_ydata(), result["learning"][0])


def test_without_the_extra_one_line_says_what_to_install(control, monkeypatch):
    monkeypatch.setattr(settings, "find_spec", lambda name: None)
    with pytest.raises(InputError, match=r"^[^\n]*extra 'network': pip install jax[^\n]*$"):
        train(TRAINING, *control, tracers="fixed", seed=1)


@pytest.mark.parametrize("module", ["stages.claims", "config.tree", "paper.autoencoder.scores"])
def test_nothing_else_imports_the_extra(module):
    assert "pecvel.paper.autoencoder.network" not in import_closure(f"pecvel.{module}")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"dense": 1.0}, "every particle"),
        ({"sparse": 0.02}, "below dense"),
        ({"mesh": 64}, "twice"),
    ],
)
def test_impossible_settings_are_refused(change, cause):
    with pytest.raises(InputError, match=cause):
        settings.AutoencoderSettings.parse(change)
