"""Killing Snakemake, and what the next run makes of it."""

import os
import signal
import socket
import subprocess
import sys
import time

import psutil
import pytest

from pecvel.runner import recovery
from project import stamps
from support import BIN, command, wait_for_the_end_of

SNAPSHOT = "results/tiny/snapshot.nc"


def test_the_run_after_a_killed_one_resumes_from_its_checkpoint(tiny):
    def killed(program, *arguments, **options):
        line = [BIN / program, *map(str, arguments)]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with psutil.Popen(line, start_new_session=True, **quiet, **options) as process:
            while not (tiny.results / "snapshot.nc.checkpoint/manifest.json").exists():
                assert process.poll() is None
                time.sleep(0.02)
            jobs = process.children(recursive=True)
            os.killpg(process.pid, signal.SIGKILL)
        wait_for_the_end_of(jobs)

    long = {"simulation": {"steps": 400}}
    tiny.run(SNAPSHOT, check=killed, checkpoint_minutes=0, **long)
    assert not (tiny.work / SNAPSHOT).exists()
    assert any((tiny.work / ".snakemake/locks").iterdir())
    earlier = {path: time for path, time in stamps(tiny.results).items() if path.suffix == ".nc"}
    assert len(earlier) == 2
    # As if the job had outlived Snakemake, which then never saw it succeed.
    (tiny.work / SNAPSHOT).write_text("unconfirmed")
    (tiny.results / ".snapshot.nc.partial").write_text("half written")

    tiny.run(SNAPSHOT, **long)
    assert "resuming after step" in (tiny.results / "logs/simulation.log").read_text()
    assert earlier.items() <= stamps(tiny.results).items()
    names = {path.name for path in tiny.results.iterdir()}
    assert names == {"logs", "linear_power.nc", "initial_conditions.nc", "snapshot.nc"}


@pytest.fixture
def state(tmp_path):
    for name in ("locks", "owners"):
        (tmp_path / ".snakemake" / name).mkdir(parents=True)
    (tmp_path / ".snakemake/locks/0.output.lock").touch()
    return tmp_path / ".snakemake"


def stays_locked(state, *owners):
    for owner in owners:
        (state / "owners" / owner).touch()
    recovery.unlock_if_abandoned(state)
    return (state / "locks").exists()


def ended():
    return int(command("python", "-c", "import os; print(os.getpid())").stdout)


@pytest.mark.parametrize(
    "owner", ["local@{host}@{living}", "local@elsewhere@{ended}", "cluster@{host}@{ended}", "none"]
)
def test_a_lock_stays_while_its_owner_may_be_at_work(state, owner):
    name = owner.format(host=socket.gethostname(), living=os.getppid(), ended=ended())
    assert stays_locked(state, name)


def test_a_lock_stays_until_the_last_orphaned_job_has_ended(state):
    os.mkfifo(state.parent / "never.nc")
    line = [sys.executable, "-P", "-m", "pecvel", "draw", "fig5", "never.nc"]
    owner = f"local@{socket.gethostname()}@{ended()}"
    with subprocess.Popen(line, cwd=state.parent) as job:
        try:
            assert stays_locked(state, owner)
        finally:
            job.kill()
    assert not stays_locked(state)
