# Validated settings, and what every rule is built from.

import json
import math
import re
import shlex
import sys
from contextlib import contextmanager
from pathlib import Path

from pecvel import resources as needs
from pecvel.config import Config
from pecvel.errors import InputError
from pecvel.sources import code_hash


@contextmanager
def refusing():
    """End Snakemake with one line, not a traceback, on bad input."""
    try:
        yield
    except InputError as error:
        sys.exit(f"pecvel: {error}")


with refusing():
    SETTINGS = Config.parse(config)
    SETTINGS.check_inputs()

RUN = f"results/{SETTINGS.run}"

# Snakemake reruns a job whose command changes, so the interpreter's path stays out of the
# commands: they call this shell function. Braces are doubled because Snakemake formats it.
shell.prefix("set -euo pipefail; pecvel() {{ %s -P -m pecvel \"$@\"; }}; " % shlex.quote(sys.executable))
LOGGED = " 2>&1 | tee {log:q} >&2"
CALL = "pecvel stage {params.stage} --settings {params.settings:q} --arguments {params.arguments:q}"
STAGE = CALL + " --out {output:q} {input:q}" + LOGGED
DISTRIBUTED_STAGE = CALL + " --ranks {threads} --out {output:q} {input:q}" + LOGGED


def stage(module, settings=None, **arguments):
    """A rule's params: all that decides its result, and nothing else.

    The rule's wildcards join the stage's keyword arguments.
    """
    return {
        "stage": module,
        "settings": lambda _: settings.model_dump_json() if settings else "{}",
        "arguments": lambda wildcards: json.dumps(arguments | dict(wildcards.items())),
        "code": code_hash(f"pecvel.stages.{module}"),
    }


def sized(need=needs.Need(needs.PROCESS, 0), minutes=5):
    """A rule's resources."""
    return {
        "mem_mb": math.ceil(need.memory / 1e6),
        "disk_mb": math.ceil(need.disk / 1e6) + 1,
        "runtime": math.ceil(minutes),
    }


def drawn(*figures):
    """The files of some figures."""
    return collect(RUN + "/figures/{figure}.{suffix}", figure=figures, suffix=["pdf", "png", "nc"])


def one_of(names):
    """A wildcard constraint."""
    return "|".join(map(re.escape, names))


onstart:
    # Only jobs that are about to run count, so a figure can be redrawn on a small machine.
    with refusing():
        pending = [job for job in workflow.dag.needrun_jobs() if job.output]
        for job in pending if workflow.local_exec else []:
            needs.require_memory(job.resources.mem_mb * 1e6, f"rule {job.rule.name}")
        replaced = [Path(name) for job in pending for name in job.output]
        freed = sum(path.stat().st_size for path in replaced if path.exists())
        needs.require_disk(sum(job.resources.disk_mb for job in pending) * 1e6 - freed, Path(RUN))
