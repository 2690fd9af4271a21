# Where and in what environment the rules run. Included last, so that it applies to all of them.

DRAWING = ("draw", "tabulate")
SHORT_MINUTES = 10
LOGIN_NODE_MB = 1000


def fixed(target, name):
    """A rule's resource, or infinity if it differs from job to job."""
    resource = target.resources.get(name)
    return math.inf if resource.is_evaluable() or resource.value is None else resource.value


def schedule(target):
    """Under SLURM, keep a rule's jobs on the login node, group them, or submit each alone."""
    minutes, memory = fixed(target, "runtime"), fixed(target, "mem_mb")
    repeated = target.has_wildcards() and target.input
    if target.name in DRAWING or (minutes <= 5 and memory <= LOGIN_NODE_MB and not repeated):
        workflow.localrules(target.name)
    elif minutes <= SHORT_MINUTES and repeated:
        # One group a rule, as a group of several could depend on itself. The profile sizes "short".
        target.group = target.name
        workflow.parent_groupids[target.name] = "short"


def adjust(target, name, change):
    """Under SLURM, ask for `change` of a rule's resource."""
    if (value := fixed(target, name)) < math.inf:
        target.resources[name] = lambda _: change(value) if on_cluster() else value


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
    if on_cluster():
        recovery.register(STATE, "cluster")
    # Only jobs that are about to run count, so a figure can be redrawn on a small machine.
    with refusing():
        pending = [job for job in workflow.dag.needrun_jobs() if job.output]
        for job in [] if on_cluster() else pending:
            needs.require_memory(job.resources.mem_mb * 1e6, f"rule {job.rule.name}")
        # A rule's temporary files are removed as the run goes, so they count once.
        kept = {job.rule if job.temp_output else job: job.resources.disk_mb for job in pending}
        replaced = [Path(name) for job in pending for name in job.output]
        freed = sum(path.stat().st_size for path in replaced if path.exists())
        needs.require_disk(sum(kept.values()) * 1e6 - freed, Path(RUN))
