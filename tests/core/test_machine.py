"""Limits of cores and memory, read from invented /proc and /sys trees."""

import os

import pytest

from pecvel.core import machine

MB = 10**6


@pytest.fixture
def system(tmp_path, monkeypatch):
    """Makes the files of a machine of eight cores with two threads each."""
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(16)), raising=False)
    monkeypatch.delenv("SLURM_CPUS_ON_NODE", raising=False)

    def make(groups, limits):
        files = {f"sys/fs/cgroup/{name}": text for name, text in limits.items()}
        for n in range(16):
            siblings = f"sys/devices/system/cpu/cpu{n}/topology/thread_siblings_list"
            files[siblings] = f"{n % 8},{n % 8 + 8}"
        for name, text in (files | {"proc/self/cgroup": groups}).items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{text}\n")
        return tmp_path

    return make


LIMITED = {
    "a job above its step, version 2": (
        "0::/slurm/job_7/step_0",
        {
            "slurm/job_7/memory.max": 300 * MB,
            "slurm/job_7/memory.stat": f"anon {90 * MB}\nfile {200 * MB}\nshmem {10 * MB}",
            "slurm/job_7/cpu.max": "350000 100000",
            "slurm/job_7/step_0/memory.max": "max",
            "slurm/job_7/step_0/cpu.max": "max 100000",
            "slurm/job_8/memory.max": MB,
        },
    ),
    "a job, version 1": (
        "4:memory:/slurm/job_7\n2:cpu,cpuacct:/slurm/job_7\n1:cpuset:/other\n0::/",
        {
            "memory/memory.limit_in_bytes": 2**63 - 4096,
            "memory/slurm/job_7/memory.limit_in_bytes": 300 * MB,
            "memory/slurm/job_7/memory.stat": f"total_rss {100 * MB}\ntotal_cache {150 * MB}",
            "cpu/cpu.cfs_quota_us": -1,
            "cpu/cpu.cfs_period_us": 100000,
            "cpu/slurm/job_7/cpu.cfs_quota_us": 150000,
            "cpu/slurm/job_7/cpu.cfs_period_us": 50000,
        },
    ),
    "a container that sees only its own group": (
        "0::/docker/abc",
        {"memory.max": 200 * MB, "cpu.max": "300000 100000"},
    ),
}


@pytest.mark.parametrize("case", LIMITED)
def test_the_tightest_limit_above_the_process_counts(system, case):
    root = system(*LIMITED[case])
    assert machine.available_memory(root) == 200 * MB
    assert machine.usable_threads(root) == machine.usable_cores(root) == 3


def test_ranks_get_a_physical_core_each_and_no_more_than_a_job_was_granted(system, monkeypatch):
    root = system("0::/", {})
    assert (machine.usable_threads(root), machine.usable_cores(root)) == (16, 8)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 8, 1, 9, 2})
    assert machine.usable_cores(root) == 3
    monkeypatch.setenv("SLURM_CPUS_ON_NODE", "2")
    assert machine.usable_cores(root) == 2
    assert machine.usable_cores(system("0::/", {"cpu.max": "50000 100000"})) == 1
