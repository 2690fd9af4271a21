"""Every stage through Snakemake, the CLI and Python, at the usual size and ten times it.

The Snakemake time is that of asking for the stage's file. The CLI time is that of the command that
its rule runs. The Python time is that of the same reading, stage and writing in a warm interpreter,
so it leaves out imports and the loading of compiled code.
"""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from graphlib import TopologicalSorter
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
import workload
from measure import BIN, measure

PECVEL = BIN / "pecvel"
SNAKEMAKE = (PECVEL, "run", "--notemp", "--configfile")
SCALES = (1, 10)
INTERFACES = ("snakemake", "cli", "python")
_JOB = re.compile(
    r"rule (\w+):\n(?: +input: (.*)\n)? +output: (.*)\n(?: +.*\n)*Shell command: pecvel (.*) 2>"
)


class Job(NamedTuple):
    name: str
    arguments: list[str]
    target: str | None = None
    rule: str | None = None
    settings: str | None = None


def said(folder, settings, *arguments):
    """What Snakemake prints, with a file of `settings`."""
    line = [*SNAKEMAKE, settings, *arguments]
    done = subprocess.run(line, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(done.stdout + done.stderr)
    return done.stdout


def jobs_in(folder, settings):
    """The jobs of a file of `settings`, in an order in which they can run."""
    plan = said(
        folder, settings, "--dry-run", "--printshellcmds", "--", *workload.TARGETS[settings]
    )
    jobs, needs = {}, {}
    for rule, inputs, outputs, command in _JOB.findall(plan):
        (target, *others), arguments = outputs.split(", "), shlex.split(command)
        name = " ".join(arguments[:2]) if arguments[0] in ("draw", "tabulate") else rule
        jobs[target] = Job(name, arguments, target, rule, settings)
        needs[target] = [
            workload.SNAPSHOT if path in workload.TABLES else path for path in inputs.split(", ")
        ]
        needs |= {path: [target] for path in others}
    return list(filter(None, map(jobs.get, TopologicalSorter(needs).static_order())))


def check_complete(folder, jobs):
    """Stop if the workflow of the first settings has a rule that is neither a job nor a target."""
    settings, targets = next(iter(workload.TARGETS.items()))
    rules = set(re.findall(r"^(\w+)(?: \(.*\))?$", said(folder, settings, "--list-rules"), re.M))
    if missing := rules - {job.rule for job in jobs} - {*targets, *workload.UNTIMED}:
        sys.exit(f"workload.py gives these rules nothing to do: {', '.join(sorted(missing))}")


def batches(folder):
    """The jobs of each file of settings, planned once those before have run; then the commands."""
    for number, settings in enumerate(workload.TARGETS):
        jobs = jobs_in(folder, settings)
        if number == 0:
            check_complete(folder, jobs)
        yield jobs
    yield [Job(f"pecvel {name}", [name, *rest.split()]) for name, rest in workload.COMMANDS.items()]


def marked(jobs):
    """Each job, and whether it is the one of its name that is timed."""
    timed = {job.name: job for job in sorted(jobs, key=lambda job: job.target or "")}
    return [(job, job is timed[job.name]) for job in jobs]


def costs(job, folder, warm_up, interfaces):
    """Seconds through each interface, NaN if it is not asked for or has no such job; and GB."""
    calls = json.dumps([warm_up, [str(folder), job.arguments]])
    python = [sys.executable, Path(__file__).with_name("run_warm.py"), calls]
    if {"--ranks", "simulate", "halos"} & {*job.arguments}:
        python = [BIN / "mpiexec", "-n", len(os.sched_getaffinity(0)), *python]
    # Rules have one thread, where users' commands have all.
    alone = {"OMP_NUM_THREADS": "1"} if job.target else {}
    lines = {
        "snakemake": job.target and (*SNAKEMAKE, job.settings, "--force", "--", job.target),
        "cli": (PECVEL, *job.arguments),
        "python": python,
    }
    found = {
        name: measure(*lines[name], cwd=folder, env=os.environ | alone)
        for name in interfaces
        if lines[name]
    }
    seconds = {name: cost.seconds for name, cost in found.items()}
    if "python" in found:
        seconds["python"] = max(map(float, found["python"].output.split()))
    memory = max(cost.memory for cost in found.values()) / 1e9
    return [*(seconds.get(name, np.nan) for name in INTERFACES), memory]


def time_stages(root, seed, interfaces):
    """For each rule, `costs` at each scale. A rule that has several jobs is timed once."""
    table, warm_ups = {}, {}
    for scale in SCALES:
        folder = root / f"x{scale}"
        folder.mkdir()
        workload.write_settings(folder, scale, seed)
        for job, is_timed in chain.from_iterable(map(marked, batches(folder))):
            if not is_timed:
                measure(PECVEL, *job.arguments, cwd=folder)
                continue
            warm_up = warm_ups.setdefault(job.name, [str(folder), job.arguments])
            table.setdefault(job.name, []).append(costs(job, folder, warm_up, interfaces))
            print(row(f"{job.name} ×{scale}", table[job.name][-1]), file=sys.stderr, flush=True)
            if job.target == workload.SNAPSHOT:
                workload.write_tables(folder, scale, seed)
    return table


def row(name, values):
    return f"{name:28}" + "".join(f"{value:10.2f}" for value in values)


def print_ranking(table):
    """The longest wait first. Growth is the best interface's time at ten times over its usual."""
    print(f"\n{'':28}{'usual size':>40}{'ten times':>40}")
    print(f"{'':28}" + "".join(f"{title:>10}" for title in [*INTERFACES, "GB"] * 2 + ["growth"]))
    best = {name: np.nanmin(np.array(rows)[:, :-1], axis=1) for name, rows in table.items()}
    for name in sorted(table, key=lambda name: -best[name][1]):
        print(row(name, [*np.ravel(table[name]), best[name][1] / best[name][0]]))


def time_waits(root):
    """What every user waits for. The first run starts from an empty cache of compiled code."""
    quick, figure = ("--configfile", "config/quick.yaml"), "results/paper/figures/fig5.pdf"
    lines = {
        "quick workflow, first run": ("run", *quick),
        "quick workflow": ("run", *quick, "--config", "run=again"),
        "whole paper": ("run",),
        "nothing to do": ("run",),
        "one redrawn figure": ("run", figure, "--force"),
        "pecvel --help": ("--help",),
    }
    print(f"{'':28}{'s':>10}{'GB':>10}")
    with tempfile.TemporaryDirectory(dir=root) as folder:
        for name, arguments in lines.items():
            cost = measure(PECVEL, *arguments, cwd=folder)
            print(row(name, [cost.seconds, cost.memory / 1e9]), flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=["waits", "stages"])
    parser.add_argument("--skip", nargs="+", default=[], choices=["snakemake", "python"])
    parser.add_argument("--seed", type=int, default=271)
    parser.add_argument("--keep", type=Path, help="a new folder in which to keep the results")
    arguments = parser.parse_args()
    parts = arguments.parts or ["waits", "stages"]
    with tempfile.TemporaryDirectory() as name:
        root = (arguments.keep or Path(name)).absolute()
        root.mkdir(exist_ok=True)
        if "waits" in parts:
            os.environ["NUMBA_CACHE_DIR"] = name
            time_waits(root)
        if "stages" in parts:
            interfaces = [each for each in INTERFACES if each not in arguments.skip]
            print_ranking(time_stages(root, arguments.seed, interfaces))


if __name__ == "__main__":
    main()
