"""Keeping Snakemake's SLURM executor from waiting for ever on a job that SLURM has forgotten.

SLURM drops a job from its queue `MinJobAge` seconds after it ends. The executor takes a job that
it cannot find for still running, and loses track of all its jobs when one query fails.
"""

import os
from collections.abc import AsyncIterator
from typing import Any

_FORGOTTEN = "UNKNOWN"
"""The executor's state for a job that has ended somehow. Snakemake then looks for its outputs."""


def _number(job: str) -> str:
    """A job's number, without its place in an array."""
    return job.partition("_")[0]


def watch_for_forgotten_jobs(plugin: Any) -> None:
    """Complete the answers to the status queries of `plugin`, the executor's module."""
    query, check = plugin.query_job_status, plugin.Executor.check_active_jobs
    # A user's standing filters would hide jobs that are still running.
    for name in [name for name in os.environ if name.startswith("SQUEUE_")]:
        del os.environ[name]

    async def checked(executor: Any, jobs: list[Any]) -> AsyncIterator[Any]:
        async def completed(command: str, logger: Any) -> tuple[dict[str, str], float]:
            states, seconds = await query(command, logger)
            states = states or {}
            # Only accounting knows of jobs that were sent to another cluster.
            here = [j for j in jobs if not {"cluster", "clusters"} & set(j.job.resources.keys())]
            if missing := {j.external_jobid for j in here} - states.keys():
                everywhere = plugin.query_job_status_squeue(executor.run_uuid) + " --all"
                queue, _ = await query(everywhere, logger)
                if queue is not None:
                    listed = set(map(_number, queue))
                    gone = [job for job in missing if _number(job) not in listed]
                    states = dict.fromkeys(gone, _FORGOTTEN) | queue | states
            return states, seconds or 0.0

        plugin.query_job_status = completed
        async for job in check(executor, jobs):
            yield job

    plugin.Executor.check_active_jobs = checked
