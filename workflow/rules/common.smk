# Validated settings, and what every rule is built from.

import hashlib
import json
import math
import re
import shlex
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import pecvel
from pecvel.simulation import launch
from pecvel.core import machine
from pecvel.runner import recovery
from pecvel import resources as needs
from pecvel.config.tree import Config
from pecvel.config.files import as_typed, for_snakemake
from pecvel.errors import InputError
from pecvel.core.sources import code_hash, exists, keywords
from pecvel.stages.base import stage_function

machine.collect_cycles_rarely()


@contextmanager
def refusing():
    """End Snakemake with one line, not a traceback, on bad input."""
    try:
        yield
    except (InputError, OSError) as error:
        sys.exit(f"pecvel: {error}")


STATE = Path(".snakemake").absolute()

with refusing():
    DEFAULTS = for_snakemake(Path(workflow.basedir, "config/config.yaml"), STATE)


configfile: str(DEFAULTS)


with refusing():
    CONFIG_FILES = map(Path, [DEFAULTS, *workflow.overwrite_configfiles])
    SETTINGS = Config.parse(as_typed(config, CONFIG_FILES, workflow.config_settings.config_args))
    SETTINGS.check_inputs()

RUN = f"results/{SETTINGS.run}"
IN_CONDA = any(m.name == "CONDA" for m in workflow.deployment_settings.deployment_method)

if workflow.is_main_process:
    with refusing():
        needs.require_writable(STATE, f"in {STATE.parent}")
        recovery.unlock_if_abandoned(STATE)
        recovery.register(STATE)
# Snakemake may be a task of srun, or run in a shell that is one. No job of ours is its rank.
launch.forget_launcher()


def on_cluster():
    """Whether a scheduler runs the jobs. Known only once the Snakefile has been read."""
    return workflow.non_local_exec or workflow.remote_exec


def limited(minutes):
    """The time limit to ask a scheduler for."""
    return math.ceil(min(minutes, SETTINGS.cluster.max_minutes or minutes))


def allowing(megabytes):
    """The memory to ask a scheduler for. It kills what outgrows that, Snakemake's own included."""
    return math.ceil(1.25 * megabytes + 500)


def interpreter():
    """The shell words for a Python that imports this very pecvel."""
    if not IN_CONDA:
        return shlex.quote(sys.executable)
    # A folder that holds pecvel alone, or the packages beside it would hide the environment's.
    package = Path(pecvel.__file__).parent
    folder = STATE / "pecvel" / hashlib.sha256(bytes(package)).hexdigest()[:16]
    folder.mkdir(parents=True, exist_ok=True)
    with suppress(FileExistsError):
        (folder / "pecvel").symlink_to(package)
    return f'PYTHONNOUSERSITE=1 PYTHONPATH={shlex.quote(str(folder))} "$CONDA_PREFIX/bin/python"'


# Snakemake reruns a job whose command changes, so the interpreter's path stays out of the
# commands: they call this shell function. Braces are doubled because Snakemake formats it.
shell.prefix("set -euo pipefail; pecvel() {{ %s -P -m pecvel \"$@\"; }}; " % interpreter())
LOGGED = " 2>&1 | tee {log:q} >&2"
CALL = "pecvel stage {params.stage} --settings {params.settings:q} --arguments {params.arguments:q}"
STAGE = CALL + " --out {output:q} {input:q}" + LOGGED
DRAW = "pecvel draw {params.module} {input:q} {output:q}" + LOGGED
DISTRIBUTED = CALL + " --ranks {resources.tasks} --launcher={resources.launcher:q}"
DISTRIBUTED_STAGE = DISTRIBUTED + " --out {output:q} {input:q}" + LOGGED


def stage(name, settings=None, **arguments):
    """A rule's params: all that decides its result, and nothing else.

    `name` is a stamped function under pecvel, or a module of pecvel.stages. The settings and each
    argument may be a function of the wildcards. A wildcard that is one of the stage's keywords
    joins its arguments, and `ensemble_seed` replaces its seed.
    """
    function = stage_function(name)

    def resolved(value, wildcards):
        return value(wildcards) if callable(value) else value

    def settings_json(wildcards):
        return resolved(settings, wildcards).model_dump_json() if settings else "{}"

    def arguments_json(wildcards):
        values = {key: resolved(value, wildcards) for key, value in arguments.items()}
        values |= {key: value for key, value in wildcards.items() if key in keywords(function)}
        if (seed := wildcards.get("ensemble_seed")) and "seed" in values:
            values["seed"] = int(seed)
        return json.dumps(values)

    return {
        "stage": name,
        "settings": settings_json,
        "arguments": arguments_json,
        "code": code_hash(function.rpartition(".")[0]),
    }


def drawing(*modules):
    """The params of a rule that draws: the first of `modules` that exists, given the wildcards."""

    def module(wildcards):
        return next(filter(exists, (f"pecvel.{name}".format(**wildcards) for name in modules)))

    return {
        "module": module,
        "code": lambda wildcards: [code_hash(module(wildcards)), code_hash("pecvel.core.render")],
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
