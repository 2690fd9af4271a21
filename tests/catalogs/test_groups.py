import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist

from pecvel.catalogs.groups import Links, find_groups, group_sizes, mean_spacing, with_groups
from pecvel.catalogs.merging import group_redshift
from pecvel.catalogs.schema import directions, make_catalog
from pecvel.cosmology.distances import comoving_distance, cosmological_cz
from pecvel.cosmology.frames import sky_angles

OMEGA_M = 0.3


def survey_at(points, **columns):
    glon, glat = sky_angles(points)
    cz = cosmological_cz(np.linalg.norm(points, axis=1), OMEGA_M)
    return make_catalog(glon=glon, glat=glat, cz_cmb=cz, **columns)


def together(group):
    return (group[:, None] == group) & (group > 0)


@pytest.mark.parametrize("seed", range(3))
def test_the_trees_find_the_friends_that_all_pairs_give(seed):
    rng = np.random.default_rng(seed)
    centres = rng.normal(0, 25, (150, 3))
    survey = survey_at(rng.choice(centres, 900) + rng.normal(0, 0.5, (900, 3)))
    survey["cz_cmb"] += rng.normal(-300, 400, 900)
    toward, s = directions(survey), comoving_distance(survey.cz_cmb, OMEGA_M)
    links, spacing, label = Links(), mean_spacing(toward, np.maximum(s, 5)), np.arange(900)
    for _ in range(3):
        same = label[:, None] == label
        centre, middle, mean = (same / same.sum(1)[:, None] @ x for x in (toward, s, spacing))
        centre /= np.linalg.norm(centre, axis=1, keepdims=True)
        scale = links.scale(mean, same.sum(1))
        friends = cdist(centre, centre) < links.across * scale / np.maximum(middle, 5)
        friends &= 100 * abs(middle[:, None] - middle) < links.along * scale
        label = connected_components(friends, directed=False)[1] + 1
    label[abs(s - [s[label == own].mean() for own in label]) > 45] = 0
    label[np.bincount(label)[label] == 1] = 0
    found = find_groups(survey, OMEGA_M)
    assert 0.2 < np.mean(found > 0) < 0.95
    assert np.array_equal(together(found), together(label))
    order = rng.permutation(900)
    shuffled = find_groups(survey.isel(galaxy=order), OMEGA_M)
    assert np.array_equal(together(shuffled), together(found[order]))


def test_the_spacing_follows_each_depth_on_part_of_the_sky():
    rng, count, half = np.random.default_rng(0), 300_000, 120
    points = rng.uniform(-half, half, (count, 3))
    r, reach = np.linalg.norm(points, axis=1), rng.exponential(30, count)
    # At the limit of 12, a share exp(−r/30) is seen.
    mag, limit = 12 + 5 * np.log10(r / reach), np.where(points[:, 0] > 0, 12, 11)
    seen = (mag < limit) & (r < half) & (points[:, 2] > 0.2 * r)
    r, limit = r[seen], limit[seen]
    spacing = mean_spacing(points[seen] / r[:, None], r, mag[seen])
    density = count / (2 * half) ** 3 * np.exp(-r / 30 * 10 ** (0.2 * (12 - limit)))
    for depth in (11, 12):
        ratio = (spacing * np.cbrt(density))[(limit == depth) & (r > 30) & (r < 80)]
        assert np.median(ratio) == pytest.approx(1, abs=0.07)


def field_with(members, rng):
    """The `members`, and after them a uniform field in which galaxies are 5 Mpc/h apart."""
    field = rng.uniform(-80, 80, (32**3, 3))
    return survey_at(np.vstack([members, field[np.linalg.norm(field, axis=1) < 80]]))


def test_a_cluster_with_a_long_finger_is_found_whole():
    rng = np.random.default_rng(1)
    group = find_groups(field_with(rng.normal([50, 0, 0], [8, 0.5, 0.5], (80, 3)), rng), OMEGA_M)
    cluster = group == np.bincount(group[:80]).argmax()
    assert cluster[:80].sum() >= 72
    assert cluster[80:].sum() <= 12


def test_a_chain_along_the_line_of_sight_is_no_deeper_than_a_cluster():
    chain = np.outer(np.linspace(10, 170, 200), [1, 0, 0])
    survey = with_groups(field_with(chain, np.random.default_rng(2)), OMEGA_M)
    assert 4000 < abs(group_redshift(survey) - survey.cz_cmb).max() < 6000


def test_stated_groups_are_kept_and_tiny_surveys_are_grouped():
    survey = survey_at(np.array([[50, 0, 0], [51, 0.1, 0], [0, 50, 0]]), mag=[9, 10, 11])
    assert with_groups(survey, OMEGA_M).group.values.tolist() == [1, 1, 0]
    assert find_groups(survey.isel(galaxy=[0]), OMEGA_M).tolist() == [0]
    stated = survey.assign(group=("galaxy", [0, 7, 7]))
    assert with_groups(stated, OMEGA_M).identical(stated)


def test_richness_and_dispersion():
    richness, dispersion = group_sizes(
        np.array([1.0, 9, 3, 50, 5, 7]), np.array([4, 2, 4, 0, 4, 2])
    )
    assert richness.tolist() == [2, 3]
    assert dispersion == pytest.approx([2**0.5, 2])
