import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from pecvel.core.streams import Keyed, stream

IDS = np.arange(200_000)


def test_deviates_of_consecutive_ids_are_independent_and_rightly_distributed():
    rng = stream(1, "test")
    normal, uniform = Keyed(rng).normal(IDS), Keyed(rng).uniform(IDS)
    assert stats.kstest(normal, "norm").pvalue > 0.01
    assert stats.kstest(uniform, "uniform").pvalue > 0.01
    for other in (uniform, np.roll(normal, 1), np.roll(normal, 512)):
        assert abs(np.corrcoef(normal, other)[0, 1]) < 4 / np.sqrt(len(IDS))


@given(st.lists(st.integers(0, 2**40), min_size=1), st.integers(0, 2**70))
def test_a_deviate_depends_on_its_id_alone(ids, seed):
    keyed = Keyed(stream(seed, "test"))
    alone = [keyed.normal(np.array([i]))[0] for i in ids]
    np.testing.assert_array_equal(keyed.normal(np.array(ids)), alone)


def test_seeds_and_purposes_give_different_streams():
    assert len({stream(seed, name).random() for seed in (0, 1) for name in "ab"}) == 4
