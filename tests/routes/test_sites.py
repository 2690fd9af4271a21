"""The simulation on clusters as sites configure them, against this environment's snapshot."""

import os
import shlex
import shutil
import subprocess
import sys
import time

import psutil
import pytest

import slurm
from project import SAME_CAMB, SMALL, Project, differences
from support import command, refusal, succeeds

SETTINGS = SMALL | {"run": "site"}
TARGET = "simulation"
TWO_NODES = {"nodes": ("one", "two"), "cpus": 1}
# Messages between the two nodes go by TCP on the loopback interface, in Open MPI and in MPICH.
OVER_LOOPBACK = {
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,tcp",
    "OMPI_MCA_btl_tcp_if_include": "lo",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "PMIX_MCA_gds": "hash",
    "MPIR_CVAR_CH4_NETMOD": "ofi",
    "FI_PROVIDER": "tcp",
    "FI_TCP_IFACE": "lo",
}


@pytest.fixture(scope="module")
def reference(source):
    project = Project(source, source.with_name("reference"), SETTINGS)
    project.run(TARGET)
    return project.results


def assert_on_two_nodes(cluster):
    assert [job["NodeList"] for job in cluster.jobs()] == ["one,two"] * 2


def test_two_nodes_with_a_cold_cache_of_kernels(source, reference, tmp_path):
    project = Project(source, tmp_path / "work", SETTINGS)
    with slurm.running(**TWO_NODES) as cluster:
        project.environment |= cluster.environment | OVER_LOOPBACK
        project.environment["NUMBA_CACHE_DIR"] = str(tmp_path / "kernels")
        project.run(TARGET, *slurm.PROFILE)
        assert_on_two_nodes(cluster)
    assert differences(project.results, reference) == {}
    assert any(tmp_path.glob("kernels/**/*.nbc"))


@pytest.mark.parametrize("ending", ["well", "badly"])
def test_a_forgotten_job_is_not_awaited(source, tmp_path, ending):
    project = Project(source, tmp_path / "work", SETTINGS)
    with slurm.running(MinJobAge=2) as cluster:
        # Each query waits until SLURM has forgotten the job, as happens when queries are rare.
        squeue = shutil.which("squeue")
        wait = f'while [ -n "$({squeue} -h -t all)" ]; do sleep 1; done'
        (cluster.folder / "squeue").write_text(f'#!/bin/sh\n{wait}\nexec {squeue} "$@"\n')
        (cluster.folder / "squeue").chmod(0o755)
        project.environment |= cluster.environment
        line = ("initial_conditions", *slurm.PROFILE, "--latency-wait", 1)
        if ending == "well":
            project.run(*line)
        else:
            failed = project.run(*line, cluster={"launcher": "false"}, check=command)
            assert failed.returncode == 1
            assert "MissingOutputException" in failed.stderr
    assert (project.results / "initial_conditions.nc").exists() == (ending == "well")


class Site:
    """An environment with mpi4py compiled against Debian's Open MPI, as docs/clusters.md says."""

    def __init__(self, source, prefix):
        self.pecvel = prefix / "bin/pecvel"
        # Open MPI must be told that root, which the test cluster needs, is meant.
        as_root = dict.fromkeys(("OMPI_ALLOW_RUN_AS_ROOT", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM"), "1")
        self.environment = {"PATH": os.defpath, "PYTHONPATH": ""} | as_root | OVER_LOOPBACK
        # Optimising mpi4py would take minutes.
        options = {"env": os.environ | self.environment | {"CFLAGS": "-O0 -g0"}}
        succeeds(sys.executable, "-m", "venv", prefix)
        wanted = ("install", "--no-binary", "mpi4py", SAME_CAMB, f"{source}[slurm]")
        subprocess.run([prefix / "bin/pip", *wanted], check=True, capture_output=True, **options)
        version = succeeds(prefix / "bin/python", "-m", "mpi4py", "--mpi-lib-version", **options)
        assert "Open MPI" in version.stdout

    def run(self, _, *arguments, env, **options):
        """Stands in for this environment's pecvel in `Project.run`."""
        return succeeds(self.pecvel, *arguments, env=env, **options)

    def project(self, source, work, cluster=None):
        project = Project(source, work, SETTINGS)
        project.environment |= self.environment
        if cluster:
            project.environment |= cluster.environment | {"PATH": f"{cluster.folder}:{os.defpath}"}
        return project


@pytest.fixture(scope="module")
def site(source):
    if not shutil.which("mpicc.openmpi"):
        pytest.skip("Debian's openmpi-bin and libopenmpi-dev are not installed")
    return Site(source, source.with_name("site"))


def assert_close(results, reference):
    found = differences(results, reference)
    print("\ndifferences:", found)
    assert max(found.values(), default=0) <= 1e-3


def test_open_mpi_on_one_machine(source, reference, site, tmp_path):
    project = site.project(source, tmp_path / "work")
    project.run(TARGET, check=site.run)
    assert_close(project.results, reference)

    options = {"cwd": project.work, "env": project.environment}
    small = ("simulate", "--particles", 64, "--box", 200, "--out", "a.nc")
    ranks = min(psutil.cpu_count() + 1, 16)
    succeeds(site.pecvel, *small, "--steps", 1, "--ranks", ranks, **options)
    launched = (shutil.which("mpiexec.openmpi"), "--oversubscribe", "-n", 2, site.pecvel, *small)
    assert "MPI sees 2" in refusal(*launched, "--ranks", 3, **options)

    endless = [site.pecvel, *map(str, (*small, "--steps", 9999, "--ranks", 2))]
    with psutil.Popen(endless, **options) as process:
        while len(started := process.children(recursive=True)) < 4:
            assert process.poll() is None
            time.sleep(0.5)
        process.kill()
    survivors = psutil.wait_procs(started, timeout=10)[1]
    assert all(survivor.status() == psutil.STATUS_ZOMBIE for survivor in survivors)


def test_open_mpi_on_two_nodes(source, reference, site, tmp_path):
    with slurm.running(**TWO_NODES) as cluster:
        project = site.project(source, tmp_path / "work", cluster)
        project.run(TARGET, *slurm.PROFILE, cluster={"launcher": "srun --mpi=pmix"}, check=site.run)
        assert_on_two_nodes(cluster)
    assert_close(project.results, reference)


@pytest.mark.parametrize("default", ["pmi2", "pmix"])
def test_open_mpi_in_a_job_of_one_rank_and_an_interactive_shell(source, site, tmp_path, default):
    with slurm.running(MpiDefault=default) as cluster:
        project = site.project(source, tmp_path / "work", cluster)
        project.run("initial_conditions", *slurm.PROFILE, ranks=1, check=site.run)
        cluster.environment = project.environment
        start = project.results / "initial_conditions.nc"
        line = [site.pecvel, "simulate", "--initial-conditions", start, "--steps", 1]
        lines = [[*line, "--ranks", n, "--out", tmp_path / f"{n}.nc"] for n in (1, 2)]
        cluster.interactive("\n".join(shlex.join(map(str, words)) for words in lines), "-c", 2)
    assert {path.name for path in tmp_path.glob("*.nc")} == {"1.nc", "2.nc"}
