"""The shipped profile on a real cluster."""

import re
import shlex

import pytest
import xarray as xr

import slurm
from project import SMALL, Project, differences
from support import BIN, refusal, write_power_table

pytestmark = pytest.mark.ranks


@pytest.fixture(scope="module")
def cluster():
    with slurm.running() as cluster:
        yield cluster


def test_the_whole_workflow_gives_the_local_results_to_the_bit(cluster, project, tmp_path):
    remote = Project(project.code, tmp_path / "the cluster", SMALL | {"run": "a $name; (1)"})
    remote.environment |= cluster.patient()
    result = remote.run(*slurm.PROFILE, cluster={"partition": "chosen"})
    assert differences(remote.results, project.results) == {}
    assert "Nothing to be done" in remote.plan()

    log, jobs = result.stdout + result.stderr, {job["JobId"]: job for job in cluster.jobs()}
    submitted = re.findall(r"SLURM jobid (\d+) \(log: .*slurm_logs/(\w+)", log)
    assert {jobs[number]["Partition"] for number, _ in submitted} == {"chosen"}
    assert [jobs[n]["ProcCnt"] for n, name in submitted if name == "rule_simulation"] == ["2"]
    assert [name for _, name in submitted if "placement" in name or "draw" in name] == [
        "group_placement_placement"
    ]


def test_a_name_that_the_job_script_would_expand_is_refused(cluster, tiny):
    tiny.environment |= cluster.environment
    target = "results/it's $HOME/snapshot.nc"
    assert "apostrophe" in tiny.run(target, *slurm.PROFILE, run="it's $HOME", check=refusal)


def test_copies_that_mpi_does_not_join_are_refused(cluster, tmp_path):
    power, out = write_power_table(tmp_path / "power.txt"), tmp_path / "a.nc"
    simulate = ("simulate", "--particles", 16, "--box", 100, "--power-table", power, "--out", out)
    result = cluster.command("srun", "--mpi=none", "-n", 2, BIN / "pecvel", *simulate)
    assert result.returncode != 0
    assert "2 ranks were asked for, but MPI sees 1" in result.stderr
    assert not out.exists()


def test_a_job_of_one_rank_starts_where_srun_offers_pmi_by_default(cluster, tiny):
    tiny.environment |= cluster.patient()
    # The job's own Snakemake must spell the folder as ours does.
    tiny.run("initial_conditions", *slurm.PROFILE, "--config", "run=1.10")
    made = xr.load_dataset(tiny.work / "results/1.10/initial_conditions.nc")
    assert made.sizes["particle"] == 32**3


def test_what_is_typed_in_an_interactive_shell_is_no_rank_but_what_it_launches_is(cluster, tiny):
    def typed(program, *arguments, **_):
        return shlex.join(map(str, [BIN / program, *arguments]))

    # One write: unbuffered, two ranks would shuffle the pieces of a longer `print`.
    check = typed(
        "python", "-c", "from pecvel.simulation.launch import *; print(end=f'rank {is_rank()};')"
    )
    small = ("--configfile", "small.yaml", "--ranks", 2, "--out", "a.nc")
    lines = [
        f"cd {shlex.quote(str(tiny.work))}",
        check,
        f"srun --overlap -n 2 sh -c {shlex.quote(check + '; true')}",
        f"{typed('mpiexec', '-launcher', 'fork', '-n', 2)} {check}",
        tiny.run("initial_conditions", check=typed),
        typed("pecvel", "simulate", *small),
    ]
    printed = cluster.interactive("\n".join(lines), "-n", 4)
    assert re.findall(r"rank (\w+);", printed) == ["False"] + ["True"] * 4, printed
    for path in (tiny.work / "a.nc", tiny.results / "initial_conditions.nc"):
        assert xr.load_dataset(path).sizes["particle"] == 32**3
