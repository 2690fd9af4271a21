import numpy as np
import pytest
import xarray as xr

from pecvel.core.settings import Model
from pecvel.core.storage import described
from pecvel.paper.distant.gradients import ensemble_mean
from project import rules_in

FIGURE = "results/tiny/figures/fig5.png"


def test_a_member_is_the_run_of_its_seed(tiny):
    tiny.run(FIGURE, ensemble=2)
    figure = xr.load_dataset(tiny.results / "figures/fig5.nc")
    assert list(figure["seed"]) == [1, 2]
    assert (figure["sigma_scatter"] > 0).all()
    np.testing.assert_allclose(figure["pdf"].integrate("gradient"), 1, atol=1e-2)

    later = rules_in(tiny.plan(FIGURE, ensemble=2, catalog={"distance_error": 5}))
    assert {"catalog", "member_catalog"} <= later
    assert not any("simulation" in rule or "initial" in rule for rule in later)

    tiny.run("results/two/fields/true.nc", run="two", seed=2)
    xr.testing.assert_identical(
        xr.load_dataset(tiny.results / "ensemble/seed2/fields/true.nc"),
        xr.load_dataset(tiny.work / "results/two/fields/true.nc"),
    )


@pytest.mark.parametrize(("jackknife", "error"), [(0.1, 2 / 3**0.5), (6.0, 6 / 3**0.5)])
def test_the_error_is_that_of_the_mean_and_no_less_than_the_jackknifes(jackknife, error):
    def member(sigma):
        variables = {
            "pdf": described(("field", "gradient"), [[0.5, 0.5]], "1", "density"),
            "sigma": described("field", [sigma], "H0", "width"),
            "sigma_error": described("field", [jackknife], "H0", "error"),
        }
        return xr.Dataset(variables, {"gradient": [-1.0, 1.0]})

    result = ensemble_mean(Model(), *map(member, [3.0, 5.0, 7.0]), seeds=[1, 2, 3])
    assert (result["sigma"].item(), result["sigma_scatter"].item()) == (5, 2)
    assert result["sigma_error"].item() == pytest.approx(error)
