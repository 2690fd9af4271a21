"""A program that follows the manual of version 0.1.0 keeps working."""

from importlib import import_module
from operator import attrgetter
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
import yaml

import examples
from pecvel import growth
from pecvel.catalogs.reading.catalog import read_catalog
from pecvel.cli.main import commands
from pecvel.config.tree import Config
from pecvel.errors import InputError
from pecvel.fields.placements import PLACEMENTS
from pecvel.fields.wiener.models import data_model
from pecvel.fields.wiener.prior import Prior
from pecvel.fields.wiener.survey import Survey, survey_depth
from support import choices, toy_spectrum

HERE = Path(__file__).parent
SHOWN = yaml.safe_load((HERE / "interface.yaml").read_text())
TODAYS = {block.text for page in examples.PAGES for block in examples.blocks_of(page)}


def lacking(names, result):
    return set(names.split()) - {*result.variables, *result.attrs}


@pytest.mark.parametrize("module", SHOWN["names"])
def test_each_name_is_at_its_place(module):
    attrgetter(*SHOWN["names"][module].split())(import_module(f"pecvel.{module}"))


@pytest.mark.parametrize("command", SHOWN["options"])
def test_each_command_has_its_options(command):
    options = commands.get_command(None, command).params
    offered = {flag for option in options for flag in (*option.opts, *option.secondary_opts)}
    assert set(SHOWN["options"][command].split()) <= offered


def test_each_choice_is_offered(stand_ins):
    for setting, names in SHOWN["choices"].items():
        assert set(names.split()) <= set(choices(setting))
    assert set(SHOWN["placements"].split()) <= PLACEMENTS.keys()

    mock = xr.load_dataset(stand_ins.path("distances.nc"))
    prior = Prior(toy_spectrum(), 0.5, radius=150, cell=20, depth=survey_depth(mock))
    given = {"density": lambda points: np.ones(points.shape[:-1]), "selection": lambda r: 1 / r**2}
    survey = Survey(mock, prior, sigma_v=250, bias=1, **given)
    for name in SHOWN["data_models"].split():
        data_model(name, survey, np.random.default_rng(1))


@pytest.mark.parametrize("preset", SHOWN["presets"].split())
def test_each_preset_looks_for_its_columns(tmp_path, preset):
    (tmp_path / "a.csv").write_text("glon,glat,cz_cmb\n10,20,7000\n")
    with pytest.raises(InputError, match="column"):
        read_catalog(tmp_path / "a.csv", preset=preset)


def assert_holds(parsed, given, where=()):
    for key, value in given.items():
        if isinstance(value, dict):
            assert_holds(parsed[key], value, (*where, key))
        else:
            assert parsed[key] == value, (*where, key)


@pytest.mark.parametrize("name", ["config.yaml", "entries.yaml"])
def test_each_setting_is_taken(name):
    given = yaml.safe_load((HERE / name).read_text())
    assert_holds(Config.parse(given).model_dump(mode="json"), given)


def test_each_target_is_planned_with_those_settings(planner, tmp_path):
    (tmp_path / "mine.csv").touch()
    files = [str(HERE / name) for name in ("config.yaml", "entries.yaml")]
    line = ["run", *SHOWN["targets"].split(), "--configfile", *files]
    planned, said = planner.submit(examples.dry_run, tmp_path, line).result()
    assert planned, said


@pytest.mark.parametrize(
    "block",
    [block for block in examples.blocks_of(HERE / "examples.md") if block.text not in TODAYS],
    ids=attrgetter("place"),
)
def test_an_example_that_has_left_the_manual_still_runs(reader, block):
    reader().follow([block])


@pytest.mark.parametrize("kind", SHOWN["results"])
def test_each_result_has_its_variables(stand_ins, kind):
    if kind == "calibration":
        result = growth.calibrate(stand_ins.path("tully_fisher.csv"), curvature=True)
    elif kind == "catalog":
        result = read_catalog(stand_ins.path("distances.csv"))
    else:
        result = xr.load_dataset(stand_ins.path(f"{kind}.nc"))
    assert not lacking(SHOWN["results"][kind], result)
