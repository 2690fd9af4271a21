# Where and in what environment the rules run. Included last, so that it applies to all of them.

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
    drawing = any("report" in product.flags for product in target.output)
    if drawing or (minutes <= 5 and memory <= LOGIN_NODE_MB and not repeated):
        workflow.localrules(target.name)
    elif minutes <= SHORT_MINUTES and repeated:
        # One group a rule, as a group of several could depend on itself. The profile sizes "short".
        target.group = target.name
        workflow.parent_groupids[target.name] = "short"


def adjust(target, name, change):
    """Under SLURM, ask for `change` of a rule's resource."""
    if (value := fixed(target, name)) < math.inf:
        target.resources[name] = lambda _: change(value) if on_cluster() else value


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
        for job in [] if on_cluster() else pending:
            needs.require_memory(job.resources.mem_mb * 1e6, f"rule {job.rule.name}")
        # A rule's temporary files are removed as the run goes, so they count once.
        kept = {job.rule if job.temp_output else job: job.resources.disk_mb for job in pending}
        replaced = [Path(name) for job in pending for name in job.output]
        freed = sum(path.stat().st_size for path in replaced if path.exists())
        needs.require_disk(sum(kept.values()) * 1e6 - freed, Path(RUN))
