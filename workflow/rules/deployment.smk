# Where and in what environment the rules run. Included last, so that it applies to all of them.

from functools import cache

from pecvel.runner.contents import contents_of
from pecvel.runner.scheduler import watch_for_forgotten_jobs

SHORT_MINUTES = 20
LOGIN_NODE_MB = 1000


def fixed(target, name):
    """A rule's resource, or infinity if it differs from job to job."""
    resource = target.resources.get(name)
    return math.inf if resource.is_evaluable() or resource.value is None else resource.value


def schedule(target):
    """Under SLURM, keep a rule's jobs on the login node, group them, or submit each alone."""
    minutes, memory = fixed(target, "runtime"), fixed(target, "mem_mb")
    repeated = target.has_wildcards() and target.input
    draws = any("report" in product.flags for product in target.output)
    if draws or (minutes <= 5 and memory <= LOGIN_NODE_MB and not repeated):
        workflow.localrules(target.name)
    elif minutes <= SHORT_MINUTES and repeated:
        # One group a rule, as a group of several could depend on itself. The profile sizes "short".
        target.group = target.name
        workflow.parent_groupids[target.name] = "short"


def adjust(target, name, change):
    """Under SLURM, ask for `change` of a rule's resource."""
    if (value := fixed(target, name)) < math.inf:
        target.resources[name] = lambda _: change(value) if on_cluster() else value


@cache
def is_supplied(path):
    """Whether an input is a file of the user's, which no rule makes."""
    made = path.startswith("results/") and any(maker.is_producer(path) for maker in workflow.rules)
    return not made and Path(path).is_file()


def supplied(inputs):
    """Those of `inputs` that are the user's, each with its contents."""
    with refusing():
        return [(f, contents_of(Path(f), STATE / "contents")) for f in inputs if is_supplied(str(f))]


def follow_contents(target):
    """Rerun a rule when the contents of a user's file change, whatever its date says."""
    expand = target.expand_input

    def undated(*arguments, **options):
        expanded = expand(*arguments, **options)
        for file, contents in supplied(expanded[0]):
            if contents.redated:
                file.flags["ancient"] = True
        return expanded

    target.expand_input = undated
    # Not a function of `input`, as Snakemake would not record such a parameter.
    target.set_params(contents=lambda w: [found.digest for _, found in supplied(expand(dict(w.items()))[0])])


def require_plain_paths(jobs):
    """Refuse paths that a shell would misread in the scripts that Snakemake writes for SLURM.

    It quotes them with Python's `repr`, and the interpreter's not at all.
    """
    if shlex.quote(sys.executable) != sys.executable:
        raise InputError(f"under SLURM, Python's path must be one shell word, unlike {sys.executable}")
    words = [word for job in jobs for word in (*job.input, *job.output)]
    for path in map(str, [STATE.parent, workflow.basedir, *workflow.configfiles, *words]):
        if repr(path) != f"'{path}'":
            raise InputError(f"under SLURM, a path cannot hold an apostrophe or a backslash: {path}")


for each in workflow.rules:
    if each.norun:
        continue
    follow_contents(each)
    schedule(each)
    adjust(each, "mem_mb", allowing)
    adjust(each, "runtime", limited)
    for key in ("partition", "account"):
        if getattr(SETTINGS.cluster, key):
            each.resources[f"slurm_{key}"] = getattr(SETTINGS.cluster, key)
    if IN_CONDA:
        each.conda_env = f"{workflow.basedir}/envs/environment.lock.yaml"


onstart:
    # Only jobs that are about to run count, so a figure can be redrawn on a small machine.
    with refusing():
        pending = [job for job in workflow.dag.needrun_jobs() if job.output]
        if on_cluster():
            require_plain_paths(pending)
            recovery.register(STATE, "cluster")
            if plugin := sys.modules.get("snakemake_executor_plugin_slurm"):
                watch_for_forgotten_jobs(plugin)
        for job in [] if on_cluster() else pending:
            needs.require_memory(job.resources.mem_mb * 1e6, f"rule {job.rule.name}")
        # A rule's temporary files are removed as the run goes, so they count once.
        kept = {job.rule if job.temp_output else job: job.resources.disk_mb for job in pending}
        replaced = [Path(name) for job in pending for name in job.output]
        for folder in {Path(name).parent for job in pending for name in (*job.output, *job.log)}:
            needs.require_writable(folder, f"in {folder}")
        freed = sum(path.stat().st_size for path in replaced if path.exists())
        needs.require_disk(sum(kept.values()) * 1e6 - freed, Path(RUN))
