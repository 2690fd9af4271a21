"""The distant observer's fields, against closed forms, a dense solve and a simulation."""

import numpy as np
import pytest

from pecvel.mesh.grid import Grid
from pecvel.paper.distant.fields import Accumulator, TracerSums
from pecvel.paper.distant.filters import FILTERS, LinearModel, filtered_velocity, is_dense
from pecvel.paper.distant.gradients import line_of_sight_gradient
from pecvel.paper.distant.observer import observe_snapshot
from pecvel.paper.distant.settings import SparsitySettings, TracerSettings
from pecvel.paper.distant.sparsity import density_scan
from pecvel.stages import initial_conditions, simulation
from support import toy_spectrum

RATE, ERROR, BOX = 0.5, 10.0, 120.0
K = 2 * np.pi / BOX
GRID = Grid(24, BOX)


def plane_wave(count, contrast=0.1, grid=GRID):
    """Tracers of δ = contrast·cos kz, flowing as linear theory says, and the flow's amplitude."""
    rng = np.random.default_rng(0)
    x, y = rng.uniform(0, BOX, (2, count))
    q = (np.arange(count) + 0.5) * BOX / count
    r = q - contrast / K * np.sin(K * q)
    flow = -RATE * contrast / K
    columns = {"x": x, "y": y, "true_distance": r, "distance": r + rng.normal(0, ERROR, count)}
    columns["redshift_distance"] = r + flow * np.sin(K * r)
    return {name: np.float32(values) for name, values in columns.items()}, 100 * flow


def cells_of(chunk, field, grid=GRID):
    accumulator = Accumulator(grid, field)
    accumulator.add(chunk)
    return accumulator.cells()


def response(velocity, flow, smoothing):
    window = np.sinc(K * GRID.spacing / (2 * np.pi)) ** 2 * np.exp(-((K * smoothing) ** 2) / 2)
    return 2 * np.mean(velocity * np.sin(K * GRID.nodes())) / (flow * window)


BLUR, COUPLING = np.exp(-((K * ERROR) ** 2) / 2), 1 + (K * ERROR) ** 2 / RATE


@pytest.fixture(scope="module")
def wave():
    return plane_wave(4_000_000)


@pytest.mark.parametrize(
    ("field", "expected"), [("true", 1), ("redshift", 1), ("observed_distance", BLUR * COUPLING)]
)
def test_each_placement_responds_to_a_wave_as_linear_theory_says(wave, field, expected):
    chunk, flow = wave
    velocity = cells_of(chunk, field).field(10.0)
    assert response(velocity, flow, 10.0) == pytest.approx(expected, abs=0.025)


@pytest.mark.parametrize(
    ("name", "expected"), [("wiener", 1), ("wiener_coupled", 1), ("wiener_as_printed", COUPLING)]
)
def test_only_the_printed_filter_keeps_the_malmquist_bias(wave, name, expected):
    chunk, flow = wave
    observed = {key: values for key, values in chunk.items() if key != "true_distance"}
    model = LinearModel(GRID, toy_spectrum(), RATE, ERROR)
    velocity = filtered_velocity(name, cells_of(observed, "observed_distance"), model, 10.0)
    assert response(velocity, flow, 10.0) == pytest.approx(expected, abs=0.025)


def test_empty_cells_do_not_shrink_a_field():
    chunk, flow = plane_wave(1500)
    cells = cells_of(chunk, "true")
    assert np.mean(cells.count == 0) > 0.3
    assert response(cells.field(10.0), flow, 10.0) == pytest.approx(1, abs=0.05)


def test_the_printed_filter_is_equations_56_to_61_solved_densely():
    grid, rng = Grid(8, 40.0), np.random.default_rng(1)
    model = LinearModel(grid, toy_spectrum(), RATE, ERROR)
    data = rng.normal(0, 300, (8, 8, 8))
    cells = TracerSums(grid, np.full(data.shape, 5.0), 5 * data)
    sites = np.indices(data.shape).reshape(3, -1)
    lag = (sites[:, :, None] - sites[:, None, :]) % 8
    covariance = np.fft.irfftn(model.signal.astype(float))[tuple(lag)] / grid.spacing**3
    images = grid.spacing * (lag[2][..., None] + 8 * np.arange(-3, 3))
    weight = np.exp(-0.5 * (images / ERROR) ** 2).sum(axis=-1) * (lag[0] == 0) * (lag[1] == 0)
    weight /= weight.sum(axis=1, keepdims=True)
    variance = 100**2 * (ERROR**2 + RATE**2 * toy_spectrum().displacement_variance()) / 5
    xi = weight @ covariance @ weight.T + variance * np.eye(512)
    dense = (covariance @ weight.T @ np.linalg.solve(xi, data.ravel())).reshape(data.shape)

    assert is_dense(cells)
    found = filtered_velocity("wiener_as_printed", cells, model, 0.0)
    np.testing.assert_allclose(found, dense, atol=1e-4 * dense.std())


def test_noise_model_matches_tracers_with_no_flow():
    """Filtered noise, shot noise of the counts included, has the variance that is assumed."""
    grid, count, rng = Grid(64, 400.0), 100_000, np.random.default_rng(2)
    x, y, r, error = np.float32([*rng.uniform(0, 400, (3, count)), rng.normal(0, 25, count)])
    chunk = {"x": x, "y": y, "redshift_distance": r, "distance": r + error}
    cells, model = (
        cells_of(chunk, "observed_distance", grid),
        LinearModel(grid, toy_spectrum(), RATE, 25),
    )
    for name, (centred, assumed) in FILTERS.items():
        noise, transfer = model.noise(count / 400**3, centred), assumed(model)
        gain = transfer * model.signal / (transfer**2 * model.signal + noise)
        passed = gain * grid.gaussian(10.0) * grid.cloud_window() * abs(grid.z_derivative()) / 100
        expected = np.sqrt(np.sum(grid.multiplicity() * passed**2 * noise) / 400**3)
        found = line_of_sight_gradient(grid, filtered_velocity(name, cells, model, 10.0)).std()
        assert found == pytest.approx(expected, rel=0.06)


def test_sparse_tracers_of_a_simulation_follow_linear_theory(linear_power):
    lattice = initial_conditions.Settings(particles=96, box=1000.0, fixed_amplitude=True)
    start = initial_conditions.run(lattice, linear_power, seed=1)
    snapshot = simulation.run(simulation.Settings(steps=4), start).load()
    settings = SparsitySettings(densities=(1e-12, 2e-5, 1e-4, 5.0))
    scan = density_scan(
        settings, snapshot, linear_power, seed=1, distance_error=10.0, mesh=48, smoothing=30.0
    )
    np.testing.assert_allclose(scan["density"], [2e-5, 1e-4, 96**3 / 1e9])
    sparse = scan.isel(density=[0, 1])
    for key in ("amplitude", "residual"):
        theory = scan[f"theory_{key}"].interp(theory_density=sparse["density"])
        np.testing.assert_allclose(sparse[key], theory, atol=0.05)
    tracers = observe_snapshot(TracerSettings(tracer_density=1e-4), snapshot, seed=1)
    assert tracers.rows == pytest.approx(1e5, rel=0.01)
