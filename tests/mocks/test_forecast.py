"""A forecast: one observer's fits, the errors over observers, and the rules."""

import numpy as np
import pytest

from pecvel import plot
from pecvel.mocks.forecast.errors import gather
from pecvel.mocks.forecast.observer import measure_observer
from pecvel.mocks.forecast.page import page
from pecvel.mocks.forecast.settings import FlowSpheres, Forecast
from pecvel.stages import mock, truth
from project import rules_in
from support import assert_described, refusal, succeeds


@pytest.fixture(scope="module")
def one(snapshot, linear_power):
    fields = truth.run(truth.Settings(), snapshot)
    survey = mock.Settings(galaxies=600, scatter=0.15, depth=110, cz_max=9000)
    table = mock.run(survey, snapshot, fields, seed=1, h=0.7, observer=0)
    fits = {"alone": {"damping": 9}, "growth": {}}
    spheres = FlowSpheres(radii=[50])
    return measure_observer(spheres, table, fields, linear_power, seed=1, survey="a", **fits)


def test_an_observer_finds_the_truth_within_its_errors(one):
    alone = one.sel(route="alone")
    assert abs(alone.fsigma8 - alone.true_fsigma8) < 3 * alone.fsigma8_error < alone.true_fsigma8
    assert (abs(one.bulk_flow - one.true_bulk_flow) < 3 * one.bulk_flow_error).all()
    assert np.linalg.norm(one.bulk_flow_error) < np.linalg.norm(one.true_bulk_flow) / 2


def test_the_errors_are_those_of_the_observers(one):
    def shifted(survey, by):
        moved = {"fsigma8": 0 * one.fsigma8 + one.true_fsigma8 + by / 1000}
        moved["bulk_flow"] = one.true_bulk_flow + by
        moved = {name: one[name].copy(data=values) for name, values in moved.items()}
        return one.assign(moved).assign_attrs(survey=survey)

    each = [shifted(*pair) for pair in zip("bbaa", (10, 70, 5, -5), strict=True)]
    found = gather(Forecast(observers=2), *each)
    assert_described(found)
    b = found.sel(survey="b", radius=50, route="alone")
    flow = [float(b[f"bulk_flow_{key}"]) for key in ("scatter", "bias", "bias_error", "expected")]
    assert flow == pytest.approx([50, 40, 30, np.sqrt(np.mean(one.bulk_flow_error.values**2))])
    assert float(b.fsigma8_scatter) == pytest.approx(0.05)
    assert f"| fσ8 from velocities alone | **{one.fsigma8_error[0]:.3f}** | 0.050 ±" in page(found)
    assert "| fσ8 against `galaxy-2mrs` | – |" in page(found)
    assert plot(found).axes


def test_the_target_compares_galaxies_with_their_own_sky_and_names_a_wrong_survey(tmp_path):
    line = ("pecvel", "run", "forecast", "--dry-run", "--config")
    plan = succeeds(*line, "forecast={surveys: [galaxy-sn, 2mtf], observers: 2}", cwd=tmp_path)
    text = plan.stdout + plan.stderr
    assert {"forecast_gravity", "forecast_observer", "mock", "galaxy_mock"} < rules_in(text)
    inputs = [row for row in text.splitlines() if "input:" in row and "gravity1.nc" in row]
    assert ["galaxy-sn/observer1.nc" in row for row in inputs] == [True]
    wrong = refusal(*line, "forecast={surveys: [galaxy-2mrs]}", cwd=tmp_path)
    assert "forecast.surveys cannot be 'galaxy-2mrs'" in wrong
