"""The exact curves of Figures 1-3: reference integrals, and a catalogue through linewidths."""

import tracemalloc

import numpy as np
import pytest

from pecvel.catalogs.observables import InverseSurvey
from pecvel.catalogs.toy import ToyModel, toy_catalog
from pecvel.errors import InputError
from pecvel.fields.binning import bin_means, regress
from pecvel.fields.expected import expected_bins, expected_regressions
from pecvel.fields.profiles import REGRESSIONS, binned_velocities, galaxy_coordinates
from pecvel.indicators.tully_fisher import InverseTullyFisher
from pecvel.paper.toy_profiles import exact_curves

TOY = ToyModel()
COLUMNS = [
    ("r", "true"),
    ("s", "observed"),
    ("d", "true"),
    ("d", "observed"),
    ("rbar", "true"),
    ("rbar", "observed"),
    ("rhat", "true"),
    ("rhat", "observed"),
    ("rhat", "sampled"),
]
# Bins 10 Mpc/h wide, by their lower edge: the velocities of COLUMNS, then galaxies per 20,000.
REFERENCE = {
    35: [49.2, 48.0, 59.9, 289.1, 52.5, 271.8, 63.7, 298.9, 298.9, 1175.8],
    50: [118.6, 109.9, 137.1, 511.1, 120.4, 447.8, 118.0, 469.4, 469.4, 1519.6],
    60: [207.3, 193.1, 130.4, 566.7, 146.5, 582.0, 101.3, 460.9, 460.9, 1935.0],
    70: [133.2, 147.7, 40.7, 323.5, 74.0, 422.5, 36.5, 282.3, 282.3, 2872.6],
    80: [-131.5, -145.6, -58.9, -16.0, -50.8, 12.4, -31.4, 60.7, 60.7, 2754.2],
    90: [-207.8, -193.5, -115.1, -229.5, -117.3, -239.3, -77.0, -113.0, -113.0, 1709.9],
    100: [-118.9, -110.1, -116.7, -260.6, -113.7, -256.1, -91.0, -207.3, -207.3, 1261.9],
    115: [-49.1, -47.9, -74.0, -221.0, -69.5, -223.9, -75.4, -285.4, -285.4, 972.9],
    145: [-15.9, -15.8, -24.7, -551.0, -20.4, -704.1, -32.5, -698.0, -698.0, 498.3],
    175: [-7.8, -7.8, -12.5, -1479.1, -8.5, -3569.8, -15.5, -1739.0, -1739.0, 203.4],
}


@pytest.fixture(scope="module")
def curves():
    return exact_curves(TOY)


@pytest.mark.parametrize("low", REFERENCE)
def test_reference_bin_means(curves, low):
    bins = expected_bins(curves, [low, low + 10]).isel(bin=0)
    found = [bins.velocity.sel(coordinate=x, estimator=v).item() for x, v in COLUMNS]
    found.append(20_000 * bins.fraction.sel(coordinate="r").item())
    assert found == pytest.approx(REFERENCE[low], abs=0.15)


def test_fine_bins_add_up_to_coarse_ones_in_bounded_memory(curves):
    tracemalloc.start()
    fine = expected_bins(curves, np.linspace(0, 200, 1001))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50e6
    coarse = expected_bins(curves, np.linspace(0, 200, 11))
    for weight, expected in (
        (1, coarse.fraction),
        (fine.velocity, coarse.fraction * coarse.velocity),
    ):
        added = (fine.fraction * weight).coarsen(bin=100).sum()
        assert added.values == pytest.approx(expected.values, nan_ok=True, abs=1e-9)


@pytest.mark.parametrize(
    ("scale", "scatter", "slopes", "intercept", "beyond_edge"),
    [
        (10, 0.036, [0.8928, 1, 1, 0.9009], 9.12, 0.0085),
        (10, 0.07, [0.6821, 1, 1, 0.7185], 27.05, 0.0219),
        (1, 0.036, [0.9024, 1, 1, 0.9110], 8.40, 0.0100),
        (1, 0.07, [0.7042, 1, 1, 0.7473], 25.44, 0.0256),
    ],
)
def test_reference_regressions(scale, scatter, slopes, intercept, beyond_edge):
    survey = InverseSurvey(InverseTullyFisher(-0.12, 0, scatter))
    curves = exact_curves(ToyModel(scale=scale, survey=survey))
    lines = expected_regressions(curves)
    assert [line.slope for line in lines.values()] == pytest.approx(slopes, abs=1e-4)
    assert lines["r_on_d"].intercept == pytest.approx(intercept, abs=0.01)
    fraction = expected_bins(curves, [200, 1e4]).fraction.sel(coordinate="d").item()
    assert fraction == pytest.approx(beyond_edge, abs=1e-4)


@pytest.mark.parametrize(
    ("coordinate", "peak", "at"),
    [("r", 229.1, 68.7), ("d", 151.7, 59.9), ("rbar", 151.7, 64.3), ("rhat", 122.6, 57.8)],
)
def test_reference_peaks(curves, coordinate, peak, at):
    curve = curves.sel(coordinate=coordinate, estimator="true")
    top = curve.isel(node=curve.velocity.values.argmax())
    assert (top.velocity.item(), top.position.item()) == pytest.approx((peak, at), abs=0.15)


def test_measured_distances_peak_nearer_than_true_ones(curves):
    for coordinate, mode in (("r", 79.5), ("d", 75.6)):
        curve = curves.sel(coordinate=coordinate)
        assert curve.position.values[curve.density.values.argmax()] == pytest.approx(mode, abs=0.5)
        assert np.trapezoid(curve.density, curve.position) == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize("model", [TOY, ToyModel(angle=8), ToyModel(amplitude=10)])
def test_catalogue_scatters_about_the_curves(model):
    rng, edges, count = np.random.default_rng(19), np.arange(20, 181, 10), 50_000
    coordinates = galaxy_coordinates(toy_catalog(model, rng, count), model.prior, rng)
    curves = exact_curves(model)
    measured, expected = binned_velocities(coordinates, edges), expected_bins(curves, edges)
    pull = ((measured.velocity - expected.velocity) / measured.error).values
    assert np.abs(pull).max() < 4.5
    assert 0.7 < pull.std() < 1.3
    number = count * expected.fraction
    assert np.abs((measured["count"] - number) / np.sqrt(number)).max() < 4.5
    for name, line in expected_regressions(curves).items():
        fit = regress(*(coordinates[axis] for axis in REGRESSIONS[name]))
        assert fit.slope == pytest.approx(line.slope, abs=4 * fit.error)
        assert fit.error < 0.004


def test_bin_means_by_hand():
    binned = bin_means([9, 1, 3, 5, 9], [-1, 0.2, 0.7, 1.5, 3], [0, 1, 2, 3])
    assert binned.number.tolist() == [2, 1, 0]
    assert binned.mean == pytest.approx([2, 5, np.nan], nan_ok=True)
    assert binned.error == pytest.approx([1, np.nan, np.nan], nan_ok=True)


def test_regression_error_with_growing_scatter():
    rng, x = np.random.default_rng(20), np.geomspace(1, 100, 400)
    fits = np.array([regress(3 + 2 * x + rng.normal(0, 0.2 * x), x) for _ in range(400)])
    assert fits[:, :2].mean(axis=0) == pytest.approx([2, 3], rel=0.02)
    assert fits[:, 2].mean() == pytest.approx(fits[:, 0].std(), rel=0.12)
    with pytest.raises(InputError, match="not all at one x"):
        regress([1, 2, 3], [5, 5, 5])
