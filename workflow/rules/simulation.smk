# linear power → initial conditions → snapshot → validation

from pecvel.simulation.limits import VALIDATION_MESH, cluster_ranks, most_ranks

PARTICLES = SETTINGS.initial_conditions.particles
CORES = min(workflow.resource_settings.cores or 1, machine.usable_cores())


def pass_minutes(particles):
    """A generous run time, for schedulers: a microsecond for each particle in a pass over them."""
    return particles**3 * 1e-6 / 60


PASS_MINUTES = pass_minutes(PARTICLES)


def local_ranks(particles):
    """The threads of a rule on MPI ranks, for `particles` a side."""
    return SETTINGS.ranks or min(CORES, most_ranks(particles))


RANKS = local_ranks(PARTICLES)


def on_ranks(particles, need, passes):
    """The resources of a rule on MPI ranks: one a thread here, or one a task under SLURM.

    `need` is a function of the ranks, which share out `passes` passes over the particles.
    """
    launcher = SETTINGS.cluster.launcher
    srun = launcher or "srun --mpi=pmi2"
    tasks = SETTINGS.ranks or cluster_ranks(particles)

    def ranks_of(threads):
        return tasks if on_cluster() else threads

    def memory_of(ranks):
        return sized(need(ranks))["mem_mb"]

    return {
        # Reading and writing go through one rank.
        "runtime": lambda _, threads: limited(
            5 + pass_minutes(particles) * (2 + passes / ranks_of(threads))
        ),
        "disk_mb": sized(need(1))["disk_mb"],
        "mem_mb": lambda _, threads: memory_of(ranks_of(threads)),
        # Ranks may span nodes, so SLURM is told the memory of each.
        "mem_mb_per_cpu": lambda _: allowing(memory_of(tasks) / tasks) if on_cluster() else None,
        "tasks": lambda _, threads: ranks_of(threads),
        "cpus_per_task": 1,
        "launcher": lambda _: srun if on_cluster() else launcher or "",
        # The executor refuses an MPI job of one task.
        "mpi": lambda _: srun if on_cluster() and tasks > 1 else None,
    }


def distributed(mesh_factor, steps=0, particles=PARTICLES):
    """The resources of initial conditions, or of a simulation."""
    return on_ranks(
        particles,
        lambda ranks: needs.simulation_need(particles, mesh_factor, ranks),
        steps * mesh_factor**3,
    )


rule linear_power:
    input:
        SETTINGS.cosmology.power_table or [],
    output:
        RUN + "/linear_power.nc",
    log:
        RUN + "/logs/linear_power.log",
    params:
        **stage("cosmology.linear_power.make_power", SETTINGS.cosmology),
    resources:
        **sized(),
    shell:
        CALL + " --out {output:q}" + LOGGED


rule initial_conditions:
    input:
        rules.linear_power.output,
    output:
        RUN + "/initial_conditions.nc",
    log:
        RUN + "/logs/initial_conditions.log",
    params:
        **stage("initial_conditions", SETTINGS.initial_conditions, seed=SETTINGS.seed),
    threads: RANKS
    resources:
        **distributed(mesh_factor=1),
    shell:
        DISTRIBUTED_STAGE


rule simulation:
    input:
        rules.initial_conditions.output,
    output:
        RUN + "/snapshot.nc",
    log:
        RUN + "/logs/simulation.log",
    params:
        **stage("simulation", SETTINGS.simulation),
    threads: RANKS
    resources:
        **distributed(SETTINGS.simulation.mesh_factor, SETTINGS.simulation.steps),
    shell:
        DISTRIBUTED
        + " --checkpoint-minutes {SETTINGS.checkpoint_minutes} --out {output:q} {input:q}"
        + LOGGED


rule validation:
    input:
        rules.simulation.output,
        rules.linear_power.output,
    output:
        RUN + "/figures/validation.nc",
    log:
        RUN + "/logs/validation.log",
    params:
        **stage("simulation.validation.validate"),
    resources:
        **sized(needs.mesh_need(min(PARTICLES, VALIDATION_MESH), held=4), 5 + PASS_MINUTES),
    shell:
        STAGE
