# Section 7.1: snapshot → catalogue → placements → filters → the data of Figure 4

PLACEMENTS = ["true", "observed_distance", "redshift"]
FILTERS = ["wiener", "wiener_coupled", "wiener_as_printed"]
MESH = SETTINGS.placement.mesh
FIELD = RUN + "/fields/{name}.nc"


rule catalog:
    input:
        rules.simulation.output,
    output:
        RUN + "/catalog.nc",
    log:
        RUN + "/logs/catalog.log",
    params:
        **stage("paper.distant.observer.observe_snapshot", SETTINGS.catalog, seed=SETTINGS.seed),
    resources:
        **sized(needs.catalog_need(PARTICLES, SETTINGS.tracer_fraction), 5 + PASS_MINUTES),
    shell:
        STAGE


rule placement:
    input:
        rules.catalog.output,
    output:
        FIELD,
    log:
        RUN + "/logs/{name}.log",
    wildcard_constraints:
        name=one_of(PLACEMENTS),
    params:
        **stage("paper.distant.fields.placed_field", SETTINGS.placement),
    resources:
        **sized(needs.mesh_need(MESH, held=11, stored=3), 5 + PASS_MINUTES),
    shell:
        STAGE


rule wiener:
    input:
        FIELD.format(name="observed_distance"),
        rules.linear_power.output,
    output:
        FIELD,
    log:
        RUN + "/logs/{name}.log",
    wildcard_constraints:
        name=one_of(FILTERS),
    params:
        **stage("paper.distant.filters.filtered_field"),
    resources:
        **sized(needs.mesh_need(MESH, held=11, stored=1)),
    shell:
        STAGE


rule fig4:
    input:
        collect(FIELD, name=PLACEMENTS + FILTERS),
    output:
        RUN + "/figures/fig4.nc",
    log:
        RUN + "/logs/fig4.log",
    params:
        **stage("paper.distant.gradients.gradient_slices"),
    resources:
        **sized(needs.mesh_need(MESH, held=5)),
    shell:
        STAGE


rule tracer_density:
    input:
        rules.simulation.output,
        rules.linear_power.output,
    output:
        RUN + "/figures/tracer_density.nc",
    log:
        RUN + "/logs/tracer_density.log",
    params:
        **stage(
            "paper.distant.sparsity.density_scan",
            SETTINGS.tracer_density,
            seed=SETTINGS.seed,
            distance_error=SETTINGS.catalog.distance_error,
            **SETTINGS.placement.model_dump(),
        ),
    resources:
        **sized(
            needs.mesh_need(MESH, held=16 + 2 * len(SETTINGS.tracer_density.densities)),
            5 + PASS_MINUTES,
        ),
    shell:
        STAGE
