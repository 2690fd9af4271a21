"""One contract for every placement, and what each of them means."""

import numpy as np
import pytest

from pecvel.catalogs.observables import InverseSurvey, mock_catalog
from pecvel.catalogs.schema import make_catalog
from pecvel.errors import InputError
from pecvel.fields.binning import bin_means
from pecvel.fields.placements import PLACEMENTS, Assumptions, crossover_distance, place
from pecvel.indicators.lognormal import corrected_distance
from pecvel.indicators.prior import UNIFORM, DistancePrior, RedshiftCut
from pecvel.indicators.tully_fisher import InverseTullyFisher

S, R = np.array([-1.0, 20, 30, 30]), np.array([2.0, 21, 28, 33])
D, SIGMA = np.array([3.0, 40, 20, 35]), np.array([0.1, 0.1, 0.1, 0.05])
D_C, R_BAR = corrected_distance(D, SIGMA), D * np.exp(3.5 * SIGMA**2)
CATALOG = make_catalog(
    redshift_distance=S, true_distance=R, distance=D, corrected_distance=D_C, sigma_ln=SIGMA
)


def run(name, catalog=CATALOG, prior=UNIFORM):
    return place(name, catalog, Assumptions(prior), np.random.default_rng(17))


@pytest.mark.parametrize(
    ("name", "subtracted", "coordinate"),
    [
        ("true", R, R),
        ("distance", D_C, D_C),
        ("mean-distance", R_BAR, R_BAR),
        ("observed-at-mean-distance", D_C, R_BAR),
        ("true-at-distance", R, D_C),
        ("redshift", D_C, S),
        ("hybrid", D_C, [D_C[0], D_C[1], S[2], D_C[3]]),
    ],
)
def test_velocity_and_coordinate(name, subtracted, coordinate):
    placed = run(name)
    assert placed.velocity == pytest.approx(100 * (S - subtracted))
    assert placed.coordinate == pytest.approx(coordinate)


def test_sampled_placement_uses_one_draw_for_both():
    placed = run("sampled-distance")
    assert placed.velocity == pytest.approx(100 * (S - placed.coordinate))
    assert placed.coordinate == pytest.approx(R_BAR, rel=0.4)
    assert placed.coordinate != pytest.approx(R_BAR, rel=1e-3)


@pytest.mark.parametrize("name", PLACEMENTS)
def test_each_placement_needs_exactly_what_it_declares(name):
    entry = PLACEMENTS[name]
    for needed, withheld, message in (
        (entry.needs_truth, {"catalog": CATALOG.drop_vars("true_distance")}, "only a mock"),
        (entry.needs_prior, {"prior": None}, "give a prior"),
    ):
        if needed:
            with pytest.raises(InputError, match=message):
                run(name, **withheld)
        else:
            assert np.array_equal(run(name, **withheld), run(name))


def test_crossover_distance():
    assert crossover_distance(250, [0.1, 0.138155]) == pytest.approx([25, 18.10], abs=0.005)


def test_unknown_placement():
    with pytest.raises(InputError, match=r"choose from.*hybrid"):
        run("nearest")


def test_a_redshift_cut_makes_no_flow_once_the_prior_has_it():
    survey = InverseSurvey(InverseTullyFisher(-0.12, 0, 0.047), mag_limit=30)
    mock = mock_catalog(
        survey, DistancePrior(r_max=200), 200_000, np.random.default_rng(18), sigma_v=250
    )
    cut = mock.isel(galaxy=mock.redshift_distance < 160)
    priors = UNIFORM, DistancePrior(redshift_cut=RedshiftCut(250, cz_max=16000))
    ignored, included = (
        bin_means(run("mean-distance", cut, prior).velocity, cut.distance, [60, 100, 130, 150, 200])
        for prior in priors
    )
    assert ignored.mean[2] < -1500
    assert np.all(np.abs(included.mean) < 4 * included.error)
