import json
import os
import resource
import signal
import subprocess
import time

import numpy as np
import psutil
import pytest
import xarray as xr

from pecvel import resources
from pecvel.core import interrupts, storage
from pecvel.errors import InputError
from pecvel.stages import initial_conditions, linear_power, simulation
from support import BIN, periodic, refusal, succeeds, wait_for_the_end_of, write_power_table

SMALL = ("simulate", "--particles", 16, "--box", 100, "--power-table", "power.txt")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_power_table(tmp_path / "power.txt")
    return tmp_path


def start():
    power = linear_power.run(linear_power.Settings(power_table="power.txt"))
    return initial_conditions.run(initial_conditions.Settings(particles=16, box=100), power, seed=1)


def files(folder):
    return {path.name for path in folder.iterdir()}


@pytest.mark.ranks
def test_the_command_a_file_of_initial_conditions_and_python_agree():
    succeeds("pecvel", *SMALL, "--steps", 3, "--ranks", 1, "--out", "new folder/$a b.nc")
    direct = xr.load_dataset("new folder/$a b.nc")
    xr.testing.assert_equal(direct, simulation.run(simulation.Settings(steps=3), start()).load())
    assert json.loads(direct.attrs["settings"])["initial_conditions"]["seed"] == 1

    start().save("start.nc")
    succeeds(
        "pecvel", "simulate", "--initial-conditions", "start.nc", "--steps", 3, "--out", "b.nc"
    )
    resumed = xr.load_dataset("b.nc")
    offset = (resumed.sortby("id")["position"] - direct.sortby("id")["position"]).values
    assert np.abs(periodic(offset, 100)).max() < 1e-3
    assert resumed.attrs["settings"] == direct.attrs["settings"]


@pytest.mark.ranks
def test_it_runs_under_the_users_own_launcher_unless_the_ranks_differ():
    launched = ("mpiexec", "-n", 2, BIN / "pecvel", *SMALL, "--out", "a.nc")
    assert "3 ranks were asked for, but MPI sees 2" in refusal(*launched, "--ranks", 3)
    succeeds(*launched)
    assert xr.load_dataset("a.nc").sizes["particle"] == 16**3


@pytest.mark.parametrize(
    ("launcher", "cause"),
    [("absent -x", "'absent' was not found"), ("sh -c 'shift; exec \"$@\"'", "MPI sees 1")],
)
def test_a_launcher_that_does_not_give_the_ranks_is_refused(folder, launcher, cause):
    (folder / "a.yaml").write_text(json.dumps({"cluster": {"launcher": launcher}}))
    assert cause in refusal("pecvel", *SMALL, "--ranks", 2, "--configfile", "a.yaml", "--out", "a")
    assert files(folder) == {"power.txt", "a.yaml"}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("--particles", 17), "must be even"),
        (("--steps", 0), "steps = 0"),
        (("--ranks", 5), "use at most 4"),
        (("--particles", 8192, "--box", 5000), "GB of memory"),
        (("--power-table", "absent.txt"), "absent.txt: No such file"),
        (("--box", 0.1), "give a wider power table"),
        (("--initial-conditions", "power.txt"), "--box is fixed by --initial-conditions"),
        (("--out", "power.txt"), "would overwrite an input"),
        (("--out", "power.txt/a.nc"), "cannot write power.txt/a.nc"),
    ],
)
def test_bad_input_is_refused_before_any_work(folder, arguments, cause):
    assert cause in refusal("pecvel", *SMALL, "--out", "a.nc", *arguments)
    assert files(folder) == {"power.txt"}


def test_a_settings_file_is_neither_overwritten_nor_missed_with_a_traceback(folder):
    (folder / "my.yaml").write_text("seed: 2")
    assert "overwrite" in refusal("pecvel", *SMALL, "--configfile", "my.yaml", "--out", "my.yaml")
    assert "no settings file nope" in refusal("pecvel", "run", "--configfile", "my.yaml", "nope")


@pytest.mark.parametrize("command", ["reconstruct", "growth", "calibrate"])
def test_no_command_overwrites_the_power_table_of_its_settings(folder, command):
    (folder / "my.yaml").write_text("cosmology: {power_table: power.txt}")
    line = (command, "table.csv", "--configfile", "my.yaml", "--out", folder / "power.txt")
    assert "would overwrite an input" in refusal("pecvel", *line)


def test_a_result_too_large_for_the_disk_is_refused(folder):
    with pytest.raises(InputError, match="GB of disk"):
        resources.require_disk(1e18, folder / "not/yet/made.nc")


@pytest.mark.ranks
def test_a_fault_that_only_the_last_rank_sees_stops_all(folder):
    table = start().load()
    table["position"][-1] = np.nan
    storage.write(table, "start.nc")
    command = ("simulate", "--initial-conditions", "start.nc", "--ranks", 2, "--out", "a.nc")
    assert "not a finite number" in refusal("pecvel", *command)
    assert files(folder) == {"power.txt", "start.nc"}


@pytest.mark.ranks
def test_damage_that_only_the_last_rank_reads_is_named_once(folder):
    table, rows = start().load(), 82**3
    table = table.isel(particle=np.arange(rows) % 16**3).assign(id=("particle", np.arange(rows)))
    chunks = storage.Chunks(table, list(table.data_vars))
    storage.write(
        storage.Table(table.isel(particle=slice(0)), "particle", chunks, rows), "start.nc"
    )
    content = (folder / "start.nc").read_bytes()
    last = table["id"].values[-1000:].tobytes()
    (folder / "start.nc").write_bytes(content.replace(last, bytes(len(last))))
    command = ("simulate", "--initial-conditions", "start.nc", "--ranks", 2, "--out", "a.nc")
    assert "start.nc is corrupt" in refusal("pecvel", *command)
    assert files(folder) == {"power.txt", "start.nc"}


def test_a_write_that_fails_midway_keeps_the_earlier_result(folder):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20 * 2**20, 20 * 2**20))

    (folder / "a.nc").write_text("earlier")
    command = (*SMALL, "--particles", 100, "--steps", 1, "--ranks", 1, "--out", "a.nc")
    assert "cannot write a.nc" in refusal("pecvel", *command, preexec_fn=limit)
    assert files(folder) == {"power.txt", "a.nc"}
    assert (folder / "a.nc").read_text() == "earlier"


@pytest.mark.parametrize("victim", ["rank", signal.SIGTERM, signal.SIGINT, signal.SIGKILL])
@pytest.mark.ranks
def test_a_killed_run_leaves_no_process_and_no_file(folder, victim):
    line = [
        BIN / "pecvel",
        *SMALL,
        "--particles",
        64,
        "--steps",
        9999,
        "--ranks",
        2,
        "--out",
        "a.nc",
    ]
    # Tests that run in the background would pass on their deafness to Ctrl-C.
    options = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL), "text": True}
    with psutil.Popen(list(map(str, line)), stderr=subprocess.PIPE, **options) as process:
        ranks = []
        while len(ranks) < 2 and process.poll() is None:
            time.sleep(0.5)
            ranks = [p for p in process.children(recursive=True) if p.name().startswith("python")]
        if victim != signal.SIGKILL:
            name = interrupts.owner().replace(f"-{os.getpid()}", f"-{process.pid}")
            (folder / f".a.nc.{name}.partial").touch()
        if victim == "rank":
            ranks[-1].kill()
        else:
            process.send_signal(victim)
        errors = process.communicate(timeout=60)[1]
    assert process.returncode != 0
    assert victim != "rank" or "a rank was killed" in errors
    wait_for_the_end_of(ranks)
    assert files(folder) == {"power.txt"}
