import re

from support import refusal


def test_galaxies_are_fitted_and_judged_on_different_boxes(tiny):
    (tiny.work / "redshifts.csv").write_text("glon,glat,cz,mag\n")
    check = {"survey": {"path": "redshifts.csv"}}
    plan = tiny.plan("galaxies", "galaxy_fit", "galaxy_check", galaxy_check=check)

    def boxes(rule):
        return re.findall(r"boxes/(\w+/seed\d+)", re.search(f"rule {rule}:\n.*", plan)[0])

    assert boxes("fit_galaxies") == ["calibration/seed1"]
    assert boxes("compare_galaxies") == ["judging/seed5", "judging/seed6"]
    assert boxes("galaxies") == ["judging/seed5"]
    assert "galaxy_check.survey" in tiny.run("galaxy_check", "--dry-run", check=refusal)
