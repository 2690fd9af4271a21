import xarray as xr

from project import rules_in
from support import refusal

BOXES = {
    "calibration": [],
    "judging": [5],
    "observers": 2,
    "particles": 48,
    "box": 100.0,
    "steps": 6,
}
MOCK = "results/tiny/mocks/galaxy-tf/observer1.nc"


def test_the_ensemble_keeps_its_surveys_and_not_its_particles(tiny):
    tiny.run("galaxy_ensemble", MOCK, boxes=BOXES)
    folder = tiny.results / "boxes/judging/seed5"
    assert {path.name for path in folder.glob("*.nc")} == {"halos.nc", "truth.nc"}
    assert len(list(folder.glob("*/observer*.nc"))) == 10
    mock = xr.load_dataset(folder / "galaxy-tf/observer1.nc")
    assert (mock.role, mock.box_seed, mock.observer) == ("judging", 5, 1)
    xr.testing.assert_identical(mock, xr.load_dataset(tiny.work / MOCK))

    flawed = {"galaxy-tf": {"flaws": {"drift": 0.1}}}
    later = tiny.plan("galaxy_ensemble", boxes=BOXES, galaxy_surveys=flawed)
    assert rules_in(later) == {"box_surveys", "galaxy_ensemble"}
    misplaced = "results/tiny/boxes/calibration/seed5/halos.nc"
    assert "not in boxes.calibration" in tiny.run(misplaced, check=refusal, boxes=BOXES)
