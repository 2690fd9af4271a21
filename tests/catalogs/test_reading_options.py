"""The commands, the Python calls and the config read a table alike."""

import pytest
from click.testing import CliRunner

from pecvel import growth as calls
from pecvel.catalogs.reading.catalog import load_catalog
from pecvel.catalogs.reading.settings import ReadSettings
from pecvel.cli.main import commands
from pecvel.config.tree import Config
from pecvel.errors import InputError
from pecvel.reconstruct import reconstruct

TEXT = "1.0 0.5 6000 34.5 0.2\n2.0 0.5 6000 34.5 0\n3.0 0.5 6000 34.5 0.2\n"
COLUMNS = {"ra": "1[rad]", "dec": 2, "cz_cmb": 3, "mu": 4, "mu_err": 5}
OPTIONS = {"columns": COLUMNS, "table": 1, "drop_bad_rows": True, "error_velocity": 250}
FLAGS = [f"--column={role}={name}" for role, name in COLUMNS.items()]


@pytest.fixture
def path(tmp_path):
    (tmp_path / "t.txt").write_text(TEXT)
    return str(tmp_path / "t.txt")


def refusal(path, *arguments):
    result = CliRunner().invoke(commands, [*arguments, "--out", path + ".nc"])
    assert isinstance(result.exception, InputError), result.output
    return str(result.exception)


def test_the_config_and_python_take_every_option(path):
    entry = Config.parse({"catalogs": {"a": {"path": path, **OPTIONS}}}).catalogs["a"]
    for table in (load_catalog(entry.part(ReadSettings)), calls.read(path, **OPTIONS)):
        assert list(table.mu_err) == pytest.approx([0.17836] * 2, abs=1e-5)
    with pytest.raises(InputError, match="leaves nothing"):
        reconstruct(path, **OPTIONS | {"error_velocity": 900})


@pytest.mark.parametrize("command", ["reconstruct", "growth", "calibrate"])
def test_each_command_takes_them(path, command):
    assert "--drop-bad-rows" in refusal(path, command, path, *FLAGS)
    assert "no table 2" in refusal(path, command, path, "--table=2")
    if command != "calibrate":
        more = ["--drop-bad-rows", "--error-velocity=900"]
        assert "2 of 2 rows" in refusal(path, command, path, *FLAGS, *more)


def test_a_surveys_messages_name_its_own_flags(path):
    start = ["growth", path, *FLAGS, "--drop-bad-rows", "--redshift-survey", path]
    message = refusal(path, *start)
    assert "--survey-column ROLE=NAME" in message
    assert (message.count("the columns are col1, col2"), "--column" in message) == (1, False)
    flags = [flag.replace("--", "--survey-") for flag in FLAGS]
    assert "--survey-drop-bad-rows" in refusal(path, *start, *flags)
