"""Selection functions, the bias that they cause, and their recovery from counts."""

import numpy as np
import pytest

from pecvel.catalogs.observables import ForwardSurvey, mock_catalog
from pecvel.errors import InputError
from pecvel.indicators.conditional import observed_given_true
from pecvel.indicators.counted_selection import selection_from_counts
from pecvel.indicators.lognormal import corrected_distance, modulus_from_distance
from pecvel.indicators.luminosity import GaussianWidths, Schechter
from pecvel.indicators.prior import DistancePrior
from pecvel.indicators.selection import (
    forward_selection,
    inverse_selection,
    magnitude_limited_forward,
    magnitude_limited_inverse,
)
from pecvel.indicators.tully_fisher import ForwardTullyFisher, InverseTullyFisher

SURVEY = ForwardSurvey()
SELECTION = magnitude_limited_forward(SURVEY.relation, SURVEY.widths, 12)
DISTANCES = np.array([50.0, 100, 150])


@pytest.mark.parametrize("slope", [-8, 8])
def test_general_forward_selection_reduces_to_the_magnitude_limit(slope):
    relation, widths = ForwardTullyFisher(slope, -22, 0.3), GaussianWidths(0.05, 0.15)
    grid = np.linspace(-1, 1, 400_001)
    general = forward_selection(DISTANCES, relation, widths.pdf, lambda m, eta: m < 12, grid)
    assert general == pytest.approx(
        magnitude_limited_forward(relation, widths, 12)(DISTANCES), rel=1e-4
    )


def test_inverse_selection_depends_on_d_only_through_a_linewidth_cut():
    relation, luminosity = InverseTullyFisher(-0.12, -2.64, 0.036), Schechter()
    grid, d = np.linspace(-28, -16, 120_001), np.array([80.0, 100, 125])
    plain, cut = (
        inverse_selection(100, d, relation, luminosity.pdf, survey, grid)
        for survey in (lambda m, eta: m < 12, lambda m, eta: (m < 12) & (eta > 0.24))
    )
    assert plain == pytest.approx(magnitude_limited_inverse(luminosity, 12)(100), rel=5e-4)
    # η > 0.24 means an inferred absolute magnitude brighter than −24.
    assert cut == pytest.approx(
        luminosity.fraction_brighter(modulus_from_distance(d) - 59), rel=5e-4
    )


def test_forward_bias_and_its_correction():
    sigma = SURVEY.relation.sigma_ln
    scatter = observed_given_true(DISTANCES, sigma, SELECTION)
    shift = scatter.expectation(np.log) - np.log(DISTANCES)
    assert shift == pytest.approx([-0.01868, -0.04604, -0.06554], abs=1e-5)
    assert scatter.mean() == pytest.approx([49.530, 96.374, 141.764], abs=1e-3)
    assert scatter.expectation(lambda d: corrected_distance(d, sigma, SELECTION)) == pytest.approx(
        DISTANCES
    )


def test_counts_by_hand():
    d, farthest = np.array([5.0, 5, 5, 15, 15, 12]), np.array([15.0, 25, 99, 25, 99, 18])
    counted = selection_from_counts(d, 12 - 5 * np.log10(farthest / d), 12, [10, 20, 30])
    assert counted.selection == pytest.approx([1, 2 / 3, 1 / 3])
    assert counted([1, 25]) == pytest.approx([1, np.sqrt(2) / 3])


@pytest.mark.parametrize(
    ("density", "step"), [(None, 10), (lambda r: 1 + 3 * np.exp(-((r - 80) ** 2) / 200), 1)]
)
def test_counts_recover_the_selection_for_any_density(density, step):
    parent = DistancePrior(density, r_max=200)
    catalog = mock_catalog(SURVEY, parent, 70_000, np.random.default_rng(7))
    edges = np.arange(40, 121, step)
    counted = selection_from_counts(catalog.distance, catalog.mag, 12, edges)
    truth = SELECTION(edges) / SELECTION(40)
    assert truth[-1] == pytest.approx(0.15387, abs=1e-5)
    assert np.all(np.abs(counted.selection - truth) <= 4 * counted.error)
    assert counted.error[-1] == pytest.approx(0.0017, rel=0.25)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: selection_from_counts([5], [13], 12, [10, 20]), "mag must be non-negative"),
        (lambda: selection_from_counts([50], [9], 12, [10, 20]), "no galaxy nearer than 10"),
        (lambda: selection_from_counts([5], [5], 12, [20, 10]), "strictly increasing"),
        (lambda: selection_from_counts([5], [5], 12, [10, 20])(30), "only out to 20"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(InputError, match=message):
        call()
