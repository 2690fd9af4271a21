"""The user's own files and folder, as the workflow meets them."""

import hashlib
import os

import pytest

from pecvel.runner import contents
from project import rules_in
from support import BIN, OBEDIENT, refusal, succeeds, write_power_table

TABLE = "glon,glat,cz_cmb,mu,mu_err\n10,20,7000,35.0,0.4\n"


def replace_keeping_the_date(path, old, new):
    """As `rsync -a --inplace` of a file of the same size and age would."""
    before = path.stat()
    path.write_text(path.read_text().replace(old, new, 1))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def test_a_job_follows_the_contents_of_a_users_file_and_not_its_date(tiny, tmp_path):
    table, power = tiny.work / "my table.csv", tmp_path / "power.txt"
    # Longer than the files of which Snakemake keeps checksums itself.
    table.write_text(TABLE + "11,21,7100,35.2,0.4\n" * 60_000)
    older = write_power_table(tmp_path / "older.txt", sigma8=0.811)
    targets = ("results/tiny/linear_power.nc", "results/tiny/catalogs/a/table.nc")
    catalogs = {"a": {"path": table.name}}
    tiny.run(*targets, catalogs=catalogs)

    table.touch()
    older.replace(power)
    assert rules_in(tiny.plan(*targets, catalogs=catalogs)) == {"linear_power"}
    write_power_table(power)
    os.utime(table, (0, 0))
    replace_keeping_the_date(table, "35.0", "35.1")
    assert rules_in(tiny.plan(*targets, catalogs=catalogs)) == {"read_catalog"}


def test_a_file_is_read_again_only_once_it_has_been_touched(tmp_path, monkeypatch):
    def digest():
        return contents.contents_of(path, tmp_path / "memory").digest

    path, readings, real = tmp_path / "a.csv", [], hashlib.file_digest
    path.write_text(TABLE)
    monkeypatch.setattr(hashlib, "file_digest", lambda *given: readings.append(1) or real(*given))
    monkeypatch.setattr(contents, "_SETTLED_NS", 3600 * 10**9)
    assert digest() == digest() == hashlib.sha256(TABLE.encode()).hexdigest()
    assert len(readings) == 2  # It is too young for its dates to be trusted.
    monkeypatch.setattr(contents, "_SETTLED_NS", 0)
    assert digest() == digest() == digest()
    assert len(readings) == 3
    before = path.stat().st_ctime_ns
    while path.stat().st_ctime_ns == before:
        replace_keeping_the_date(path, "35.0", "35.1")
    assert digest() == hashlib.sha256(path.read_bytes()).hexdigest()


def test_snakemake_keeps_a_runs_name_and_refuses_a_repeated_key(code, tmp_path):
    (tmp_path / "a.yaml").write_text("run: 010")
    (tmp_path / "b.yaml").write_text("seed: 1\nseed: 2")
    line = ("snakemake", "linear_power", "-n", "-s", code / "Snakefile", "--configfile")
    assert "results/010/" in succeeds(*line, "a.yaml", cwd=tmp_path).stdout
    assert "results/1.10/" in succeeds(*line, "a.yaml", "--config", "run=1.10", cwd=tmp_path).stdout
    assert "'seed' is on both line 1 and line 2" in refusal(*line, "b.yaml", cwd=tmp_path)


def test_pecvel_run_takes_settings_in_windows_1252(tmp_path):
    (tmp_path / "a.yaml").write_text("run: größe  # 512³", encoding="cp1252")
    plan = succeeds("pecvel", "run", "linear_power", "-n", "--configfile=a.yaml", cwd=tmp_path)
    assert "results/größe/" in plan.stdout


@pytest.mark.parametrize("name", [".", "results"])
def test_a_read_only_folder_is_refused(tmp_path, name):
    (tmp_path / name).mkdir(exist_ok=True)
    (tmp_path / name).chmod(0o555)
    message = refusal(*OBEDIENT, BIN / "pecvel", "run", "linear_power", cwd=tmp_path)
    assert "cannot write in" in message
    assert "Permission denied" in message


def test_every_kind_of_file_that_a_user_gives_is_followed(tiny):
    names = [
        "a.dat",
        "ReadMe",
        "b.csv",
        "c.csv",
        "d.csv",
        "e.csv",
        "f.nc",
        "g.nc",
        "h.fits",
        "i.fits",
    ]
    for name in names:
        (tiny.work / name).write_text(name)
    maps = {"survey_mask": "h.fits", "survey_depth": "i.fits"}
    distances = {"distances": {"path": "b.csv"}}
    settings = {
        "catalogs": {"a": {"path": "a.dat", "estimator": "modified", "density_grid": "f.nc"}},
        "calibrations": {"d": {"table": {"path": "d.csv"}}},
        "planes": {"e": {"path": "e.csv"}},
        "comparisons": {
            "survey": distances | {"redshift_survey": {"path": "c.csv"}} | maps,
            "grid": distances | {"density_grid": {"path": "g.nc"}},
        },
    }
    tiny.plan("catalogs", "calibrations", "growth", **settings)
    records = "".join(path.read_text() for path in tiny.work.glob(".snakemake/contents/*"))
    assert [n for n in names if hashlib.sha256(n.encode()).hexdigest() not in records] == []
