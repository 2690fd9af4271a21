"""The default method and its error, in a universe whose flow is known in closed form."""

import numpy as np
import pytest
from scipy.stats import norm

import blobs
from pecvel.errors import InputError
from pecvel.growth import grid_gravity, growth
from pecvel.growth.summary import growth_summary
from sky import H0, moving
from support import toy_cosmology

BETA = 0.5


@pytest.fixture(scope="module")
def fit(tmp_path_factory):
    folder = tmp_path_factory.mktemp("likelihood")
    grid = grid_gravity(blobs.write_grid(folder / "grid.npy"), **blobs.GRID)
    usual = {"cosmology": toy_cosmology(folder), "scan": False, "zero_point_drift": 0}
    return lambda table, **options: growth(table, grid, **usual | options)


@pytest.fixture(scope="module")
def clean(fit):
    return fit(blobs.survey(BETA))


def biased_tracers(bias, count=1500):
    """Galaxies that follow n^`bias`, with random motions that grow with n.

    Each redshift has two of them, on opposite sides of its mean ln r, so that the noise cancels.
    """
    rng = np.random.default_rng(4)
    seen = blobs.galaxies(count, rng, lambda x: (1 + blobs.density(x)) ** bias - 1, 2.1**bias - 1)
    seen = seen[np.linalg.norm(seen, axis=1) > 17]
    s = np.linalg.norm(seen, axis=1)[:, None]
    r = s + np.linspace(-16, 16, 25)
    line = (seen / s)[:, None] * r[..., None]
    n, flow = 1 + blobs.density(line), blobs.radial_velocity(line.reshape(-1, 3)).reshape(r.shape)
    motion = norm.pdf(100 * (s - r), BETA * flow, 300 * np.maximum(n, 1) ** 0.3)
    chance = r**2 * norm.pdf(r, 0, 30) * n**bias * motion
    mean, square = (np.average(np.log(r) ** k, 1, chance)[:, None] for k in (1, 2))
    step, error = rng.normal(0, np.sqrt(square - mean**2)), rng.normal(0, 0.02, len(s))
    true, s = np.exp(np.r_[mean + step, mean - step]), np.r_[s, s]
    toward = np.r_[seen, seen + rng.normal(0, 0.05, seen.shape)] / s
    points = true * toward / np.linalg.norm(toward, axis=1)[:, None]
    return moving(points, 100 * (s - true)[:, 0], np.r_[error, -error], 0.02)


def test_the_tracers_own_bias_is_taken_up_and_leaves_the_growth_rate(fit):
    even = fit(biased_tracers(0), smoothing=20, error_scale=1)
    clustered = fit(biased_tracers(2), smoothing=0, error_scale=1)
    assert even.fit_method == "marginalised"
    assert [even.beta, clustered.beta] == pytest.approx([BETA, BETA], rel=0.04)
    # The smooth counts hold each shell's mean density, so the exponent has only the rest to give.
    assert even.tracer_bias == pytest.approx(0, abs=0.4)
    assert 1.3 < clustered.tracer_bias < 2.4


def test_the_budget_adds_up_and_s8_follows(clean):
    assert np.linalg.norm(clean.fsigma8_budget) == pytest.approx(float(clean.fsigma8_error))
    # The σ8 of a user's grid is taken as exact.
    assert clean.fsigma8_budget.sel(source="cosmic variance") == pytest.approx(0)
    # For Ωm = 0.3, S8 is σ8, and f is Ωm^0.55 to half a per cent.
    assert pytest.approx(float(clean.fsigma8) / 0.3**0.55, rel=0.01) == clean.S8
    assert all(word in growth_summary(clean) for word in [*clean.source.values, "S8", "Ωm = 0.3"])


def test_poorer_distances_raise_their_own_part_of_the_error(fit):
    poor, poorer = (
        fit(blobs.survey(BETA, mu_err=error), error_scale=1).fsigma8_budget for error in (0.3, 0.6)
    )
    assert (poorer / poor).sel(source="distance noise") == pytest.approx(2, rel=0.1)
    assert (poorer / poor).sel(source="shot noise") == pytest.approx(1, abs=0.3)


def test_a_flow_that_depends_on_the_choice_of_cut_widens_the_error(fit, clean):
    rng = np.random.default_rng(1)
    points = blobs.galaxies(1000, rng)
    beta = np.where(np.linalg.norm(points, axis=1) < 40, 0.5, 2) * BETA
    v = beta * blobs.radial_velocity(points) + rng.normal(0, 80, 1000)
    table = moving(points, v, rng.normal(0, 0.03, 1000), 0.03)
    found, far = fit(table), fit(table, cz_min=4000)
    assert clean.fsigma8_spread < 0.02 * clean.fsigma8
    assert found.fsigma8_spread > 0.1 * abs(far.fsigma8 - found.fsigma8) > 0.01
    listed = found.fsigma8_by_choice.sel(choice="cz > 4000 km/s")
    assert abs(listed - far.fsigma8) < 0.2 * abs(far.fsigma8 - found.fsigma8)
    assert found.fsigma8_budget.sel(source="modelling") > found.fsigma8_spread


def test_a_relations_coefficients_move_with_the_flow(fit, clean):
    # An error of the relation that looks much like the flow, and is 30 times its stated size.
    table = blobs.survey(BETA)
    shape = table.true_velocity / table.cz_cmb.clip(2000)
    shape = shape + np.random.default_rng(5).normal(0, 0.05, len(shape))
    wrong = table.assign(mu=table.mu + 0.6 * shape)
    assert fit(wrong).beta < 0.85 * clean.beta
    modes = ("galaxy", "calibration_mode"), 0.02 * shape.values[:, None]
    right, moved = (fit(each.assign(mu_calibration=modes)) for each in (table, wrong))
    assert moved.beta == pytest.approx(float(right.beta), rel=0.02)


def test_raw_observables_give_the_growth_rate(fit):
    table, rng = blobs.survey(BETA, 1500, mu_err=1e-6), np.random.default_rng(6)
    absolute = rng.normal(-21, 1, table.sizes["galaxy"])
    width = rng.normal(2.5 - 0.12 * (absolute + 21), 0.012)
    raw = table[["glon", "glat", "cz_cmb"]].assign(
        mag=table.mu + absolute + 5 * np.log10(H0 / 100), log_width=("galaxy", width)
    )
    found = fit(raw)
    assert abs(found.beta - BETA) < 2 * found.beta_error < BETA / 3
    assert np.isnan(found.H0)
    with pytest.raises(InputError, match="no distances to have been corrected"):
        fit(raw, relation="corrected")
