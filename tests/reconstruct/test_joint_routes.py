"""A redshift survey and several catalogues, through the command, Python and the workflow."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
import yaml
from astropy.io import fits

import blobs
import pecvel
from pecvel.cli.main import commands
from pecvel.config.tree import Config
from pecvel.errors import InputError
from pecvel.reconstruct import reconstruct
from support import pecvel as run
from support import succeeds, toy_cosmology

SMALL = {"radius": 150, "cell": 20, "realizations": 0}
FLAGS = [f"--{key}={value}" for key, value in SMALL.items()]


@pytest.fixture(scope="module")
def folder(tmp_path_factory, stand_ins):
    """Where the workflow has mapped a survey with two catalogues, the second with a covariance."""
    folder = tmp_path_factory.mktemp("joint")
    table = pd.read_csv(stand_ins.path("distances.csv"), comment="#")
    table[:-100].to_csv(folder / "spirals.csv", index=False)
    second = table[-100:].rename(columns={"mu": "DM"})
    second.to_csv(folder / "supernovae.csv", index=False)
    np.save(folder / "errors.npy", np.diag(second.mu_err**2) + 0.01)
    survey = pd.read_csv(stand_ins.path("redshifts.csv"), comment="#")
    survey.rename(columns={"mag": "K"}).to_csv(folder / "survey.csv", index=False)
    own = {"path": "supernovae.csv", "columns": {"mu": "DM"}, "covariance": "errors.npy"}
    entry = SMALL | {"redshift_survey": {"path": "survey.csv", "columns": {"mag": "K"}}}
    settings = {
        "cosmology": toy_cosmology(folder),
        "gravity": {"cell": 12},
        "catalogs": {
            "both": entry | {"distances": [{"path": "spirals.csv"}, own]},
            "alone": entry | {"distances": []},
        },
        "real_sky": {
            "spirals": {
                "distances": {"path": "spirals.csv"},
                "grids": {"blobs": {"density": "blobs.npy", "axes": "galactic", "cell": 8}},
                "velocities": {"wrong": {"path": "spirals.csv", "column": "glat"}},
            }
        },
    }
    blobs.write_grid(folder / "blobs.npy")
    (folder / "small.yaml").write_text(yaml.safe_dump(settings))
    target = "results/paper/catalogs/both/map.nc"
    succeeds("pecvel", "run", target, "--cores=1", "--configfile=small.yaml", cwd=folder)
    return folder


@pytest.fixture
def made(folder, monkeypatch):
    monkeypatch.chdir(folder)
    return folder / "results/paper/catalogs/both"


def test_the_workflow_the_command_and_python_make_one_joint_map(made, folder):
    own = ("--column=2:mu=DM", "--covariance=2:errors.npy")
    survey = ("--redshift-survey=survey.csv", "--survey-column=mag=K", "--survey-cell=12")
    files = ("spirals.csv", "supernovae.csv", "--out=map.nc", "--configfile=small.yaml")
    printed = run("reconstruct", *files, *own, *survey, *FLAGS, "--fits=map.fits")
    expected = xr.load_dataset(made / "map.nc")
    assert list(expected["sample"]) == ["spirals", "supernovae"]
    assert expected.sizes["problem_correlated"] > 80
    xr.testing.assert_allclose(xr.load_dataset("map.nc"), expected)
    assert "where the survey's gravity places them" in printed
    with fits.open("map.fits") as parts:
        assert len(parts["REDSHIFT_SURVEY"].data) == expected.sizes["survey_galaxy"]
    second = pecvel.read_catalog(
        "supernovae.csv", columns={"mu": "DM"}, covariance=np.load("errors.npy")
    )
    found = reconstruct(
        ["spirals.csv", second],
        redshift_survey=made / "gravity.nc",
        cosmology=toy_cosmology(folder),
        **SMALL,
    )
    xr.testing.assert_allclose(found.velocity, expected.velocity)
    assert {"footprint", "clusters", "residuals"} < set(pecvel.plot.views(found))


def test_a_survey_alone_has_a_summary_a_fits_file_and_figures(made, folder):
    line = ("reconstruct", "--redshift-survey", made / "gravity.nc", "--configfile=small.yaml")
    printed = run(*line, *FLAGS, "--out=alone.nc", "--fits=alone.fits", "--folds=0")
    assert "assumed" in printed
    assert "H0" not in printed
    own = {"survey_columns": {"mag": "K"}, "survey_cell": 12, "cosmology": toy_cosmology(folder)}
    found = reconstruct(redshift_survey=pd.read_csv("survey.csv"), **own, **SMALL)
    assert pytest.approx(found.density.values, abs=1e-4) == fits.getdata("alone.fits", "DENSITY").T
    views = pecvel.plot.views(found)
    assert views == ["slices", "clusters", "bulk_flow", "monopole", "footprint"]
    for view in ("clusters", "monopole", "footprint"):
        assert pecvel.plot(found, view).axes


def test_the_targets_ask_for_the_figures_of_each_map_and_the_scores_of_each_field(folder):
    line = ("run", "catalogs", "real_sky", "-n", "--configfile=small.yaml")
    plan = succeeds("pecvel", *line, cwd=folder).stdout
    figures = ("alone/footprint.png", "alone/map.fits", "both/footprint.png", "both/sky.png")
    scores = ("maps/both.nc", "grids/blobs.nc", "velocities/wrong.nc", "spirals/scoreboard.md")
    assert [name for name in (*figures, *scores) if name not in plan] == []
    assert "alone/sky.png" not in plan


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("", "needs a catalogue of distances, a --redshift-survey, or both"),
        ("--redshift-survey=a --cz-max=9000", "--cz-max needs a catalogue of distances"),
        ("--redshift-survey=a --mv-radius=60", "--mv-radius needs a catalogue of distances"),
        ("--redshift-survey=a --covariance=b", "--covariance needs a catalogue of distances"),
        ("spirals.csv --survey-cell=8", "--survey-cell describes a redshift survey"),
        ("--redshift-survey=GRID --mag-limit=11", "is a finished grid"),
        ("--redshift-survey=survey.csv --survey-column=mag=J", "'J'"),
        ("spirals.csv supernovae.csv --covariance=errors.npy", "say which table"),
        ("spirals.csv supernovae.csv --column=3:mu=DM", "not among the 2 given"),
        ("spirals.csv survey.csv", "survey.csv: it has no distances"),
        ("spirals.csv --covariance=out.nc", "would overwrite an input"),
    ],
)
def test_options_that_do_not_go_together_are_refused(made, line, cause):
    words = [word.replace("GRID", str(made / "gravity.nc")) for word in line.split()]
    with pytest.raises(InputError, match=cause):
        commands.main(["reconstruct", "--out=out.nc", *words], standalone_mode=False)


def test_python_and_the_settings_refuse_them_too():
    with pytest.raises(InputError, match="cz_max needs a catalogue of distances"):
        reconstruct(redshift_survey="a.csv", cz_max=9000)
    alone = {"redshift_survey": {"path": "a.csv"}, "distances": []}
    for more, cause in (({"cz_max": 9000}, "needs a catalogue"), ({"path": "b"}, "move it there")):
        with pytest.raises(InputError, match=cause):
            Config.parse({"catalogs": {"a": alone | more}})
