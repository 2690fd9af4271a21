# linear power → initial conditions → snapshot → validation

from pecvel.simulation.limits import most_ranks
from pecvel.stages.validation import LARGEST_MESH

PARTICLES = SETTINGS.initial_conditions.particles
RANKS = SETTINGS.ranks or min(workflow.resource_settings.cores or 1, most_ranks(PARTICLES))
# Generous run times, for schedulers: a microsecond for each particle in each pass over them.
PASS_MINUTES = PARTICLES**3 * 1e-6 / 60


rule linear_power:
    input:
        SETTINGS.cosmology.power_table or [],
    output:
        RUN + "/linear_power.nc",
    log:
        RUN + "/logs/linear_power.log",
    params:
        **stage("linear_power", SETTINGS.cosmology),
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
        **sized(needs.simulation_need(PARTICLES, 1, RANKS), 5 + PASS_MINUTES),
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
        **sized(
            needs.simulation_need(PARTICLES, SETTINGS.simulation.mesh_factor, RANKS),
            5 + PASS_MINUTES * (1 + SETTINGS.simulation.steps * SETTINGS.simulation.mesh_factor / RANKS),
        ),
    shell:
        DISTRIBUTED_STAGE


rule validation:
    input:
        rules.simulation.output,
        rules.linear_power.output,
    output:
        RUN + "/figures/validation.nc",
    log:
        RUN + "/logs/validation.log",
    params:
        **stage("validation"),
    resources:
        **sized(needs.mesh_need(min(PARTICLES, LARGEST_MESH), held=4), 5 + PASS_MINUTES),
    shell:
        STAGE
