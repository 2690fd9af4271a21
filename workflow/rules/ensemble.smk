# Figure 5 from several seeds. The first is the run's own; the others repeat its rules.
# Their priorities finish one seed before the next begins, which frees its temporary files.

MEMBER = RUN + "/ensemble/seed{ensemble_seed}"
SEEDS = list(range(SETTINGS.seed, SETTINGS.seed + SETTINGS.ensemble))


wildcard_constraints:
    ensemble_seed=r"\d+",


use rule initial_conditions as member_initial_conditions with:
    output:
        temp(MEMBER + "/initial_conditions.nc"),
    log:
        MEMBER + "/logs/initial_conditions.log",


use rule simulation as member_simulation with:
    input:
        MEMBER + "/initial_conditions.nc",
    output:
        MEMBER + "/snapshot.nc",
    log:
        MEMBER + "/logs/simulation.log",
    priority: 1


use rule catalog as member_catalog with:
    input:
        MEMBER + "/snapshot.nc",
    output:
        temp(MEMBER + "/catalog.nc"),
    log:
        MEMBER + "/logs/catalog.log",
    priority: 2


use rule placement as member_placement with:
    input:
        MEMBER + "/catalog.nc",
    output:
        MEMBER + "/fields/{name}.nc",
    log:
        MEMBER + "/logs/{name}.log",
    priority: 3


use rule wiener as member_wiener with:
    input:
        MEMBER + "/fields/observed_distance.nc",
        rules.linear_power.output,
    output:
        MEMBER + "/fields/{name}.nc",
    log:
        MEMBER + "/logs/{name}.log",


def fields_of(seed):
    """The files of one seed's fields."""
    folder = RUN if seed == SETTINGS.seed else f"{RUN}/ensemble/seed{seed}"
    return [f"{folder}/fields/{name}.nc" for name in PLACEMENTS + FILTERS]


ONE_SEED = stage("paper.distant.gradients.gradient_distributions")
WIDTHS = sized(needs.mesh_need(MESH, held=8))


rule member_widths:
    input:
        lambda wildcards: fields_of(int(wildcards.ensemble_seed)),
    output:
        MEMBER + "/widths.nc",
    log:
        MEMBER + "/logs/widths.log",
    params:
        **ONE_SEED,
    resources:
        **WIDTHS,
    shell:
        STAGE


rule fig5:
    input:
        collect(MEMBER + "/widths.nc", ensemble_seed=SEEDS) if SEEDS[1:] else fields_of(*SEEDS),
    output:
        RUN + "/figures/fig5.nc",
    log:
        RUN + "/logs/fig5.log",
    params:
        **(stage("paper.distant.gradients.ensemble_mean", seeds=SEEDS) if SEEDS[1:] else ONE_SEED),
    resources:
        **(sized() if SEEDS[1:] else WIDTHS),
    shell:
        STAGE
