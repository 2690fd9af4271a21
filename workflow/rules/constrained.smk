# For each map: draws → snapshots → halos and fields → their ensemble; and the basins of its flow.
# The priorities finish one simulation before the next begins, which frees its particles.

from pecvel.constrained.settings import DrawSettings
from pecvel.stages import constrained_simulation

CONSTRAINED = SETTINGS.constrained
ENSEMBLE = CATALOG + "/constrained"
DRAWN = ENSEMBLE + "/seed{ensemble_seed}"
DRAWN_LOG = RUN + "/logs/catalogs/{name}/seed{ensemble_seed}"
WIDEST = max([CONSTRAINED.side(entry.radius) for entry in CATALOGS.values()], default=0)
FINEST = min([entry.cell for entry in CATALOGS.values()], default=1)
FIELD_MESH = SETTINGS.truth.mesh(CONSTRAINED.particles, WIDEST)
NOISE = DRAWN + "/white_noise.bin" if CONSTRAINED.white_noise else ""


def basin_resources(wildcards):
    entry, count = CATALOGS[wildcards.name], SETTINGS.basins.realizations
    size = needs.map_size(entry.radius, entry.cell)
    return sized(needs.basin_need(size, count), 5 + count * (size / 120) ** 3 / 4)


rule constrained:
    input:
        configured(CATALOGS, "catalogs", "docs/constrained.md"),
        collect(ENSEMBLE + "/{file}", name=CATALOGS, file=["ensemble.nc", "clusters.md", "galaxies.pdf"]),


rule constrained_draw:
    input:
        CATALOG + "/map.nc",
    output:
        DRAWN + "/draw.nc",
    log:
        DRAWN_LOG + "/draw.log",
    params:
        **stage("constrained.draw.make_draw", CONSTRAINED.part(DrawSettings), seed=0),
    resources:
        **sized(needs.draw_need(round(WIDEST / FINEST)), 5 + pass_minutes(WIDEST / FINEST) * 10),
    shell:
        STAGE


rule constrained_simulation:
    input:
        DRAWN + "/draw.nc",
    output:
        *filter(None, [NOISE]),
        snapshot=temp(DRAWN + "/snapshot.nc"),
    log:
        DRAWN_LOG + "/simulation.log",
    params:
        **stage(
            "constrained_simulation",
            CONSTRAINED.part(constrained_simulation.Settings),
            white_noise=lambda wildcards: NOISE.format(**wildcards),
        ),
    threads: local_ranks(CONSTRAINED.particles)
    priority: 1
    resources:
        **distributed(CONSTRAINED.mesh_factor, CONSTRAINED.steps, CONSTRAINED.particles),
    shell:
        DISTRIBUTED
        + " --checkpoint-minutes {SETTINGS.checkpoint_minutes} --out {output.snapshot:q} {input:q}"
        + LOGGED


use rule find_halos as constrained_halos with:
    input:
        DRAWN + "/snapshot.nc",
    output:
        DRAWN + "/halos.nc",
    log:
        DRAWN_LOG + "/halos.log",
    threads: local_ranks(CONSTRAINED.particles)
    priority: 2
    resources:
        **halo_resources(CONSTRAINED.particles, WIDEST),


use rule truth as constrained_fields with:
    input:
        DRAWN + "/snapshot.nc",
    output:
        temp(DRAWN + "/fields.nc"),
    log:
        DRAWN_LOG + "/fields.log",
    priority: 2
    resources:
        **sized(needs.mesh_need(FIELD_MESH, held=14, stored=4), 5 + pass_minutes(CONSTRAINED.particles)),


rule constrained_view:
    input:
        CATALOG + "/map.nc",
        [f"{DRAWN}/{file}.nc" for file in ("snapshot", "halos", "fields")],
    output:
        DRAWN + "/view.nc",
    log:
        DRAWN_LOG + "/view.log",
    params:
        **stage("constrained.ensemble.view_of"),
    priority: 2
    resources:
        **sized(needs.mesh_need(FIELD_MESH, held=8, stored=4), 5 + pass_minutes(CONSTRAINED.particles)),
    shell:
        STAGE


rule constrained_ensemble:
    input:
        CATALOG + "/map.nc",
        collect(
            DRAWN + "/view.nc",
            ensemble_seed=range(SETTINGS.seed, SETTINGS.seed + CONSTRAINED.draws),
            allow_missing=True,
        ),
    output:
        ENSEMBLE + "/ensemble.nc",
    log:
        RUN + "/logs/catalogs/{name}/ensemble.log",
    params:
        **stage("constrained.ensemble.make_ensemble"),
    resources:
        **sized(needs.mesh_need(FIELD_MESH, held=40, stored=8)),
    shell:
        STAGE


rule tabulate_clusters:
    input:
        ENSEMBLE + "/ensemble.nc",
    output:
        report(ENSEMBLE + "/clusters.md", category="Tables"),
    log:
        RUN + "/logs/catalogs/{name}/tabulate_clusters.log",
    params:
        module="pecvel.constrained.page",
        code=code_hash("pecvel.constrained.page"),
    resources:
        **sized(),
    shell:
        "pecvel tabulate {params.module} {input:q} {output:q}" + LOGGED


use rule draw_map as draw_constrained with:
    input:
        ENSEMBLE + "/ensemble.nc",
    output:
        multiext(ENSEMBLE + "/galaxies", ".pdf", ".png"),
    log:
        RUN + "/logs/catalogs/{name}/draw_galaxies.log",
    params:
        **drawing("constrained.figures.constrained_ensemble"),


rule basins:
    input:
        configured(CATALOGS, "catalogs", "docs/basins.md"),
        collect(CATALOG + "/basins.{suffix}", name=CATALOGS, suffix=["nc", "md", "pdf"]),


rule find_basins:
    input:
        CATALOG + "/map.nc",
    output:
        CATALOG + "/basins.nc",
    log:
        RUN + "/logs/catalogs/{name}/basins.log",
    params:
        **stage("basins.finder.make_basins", SETTINGS.basins, seed=SETTINGS.seed),
    resources:
        **{key: lambda wildcards, key=key: basin_resources(wildcards)[key] for key in sized()},
    shell:
        STAGE


use rule tabulate_clusters as tabulate_basins with:
    input:
        CATALOG + "/basins.nc",
    output:
        report(CATALOG + "/basins.md", category="Tables"),
    log:
        RUN + "/logs/catalogs/{name}/tabulate_basins.log",
    params:
        module="pecvel.basins.summary",
        code=code_hash("pecvel.basins.summary"),


use rule draw_map as draw_basins with:
    input:
        CATALOG + "/basins.nc",
    output:
        multiext(CATALOG + "/basins", ".pdf", ".png"),
    log:
        RUN + "/logs/catalogs/{name}/draw_basins.log",
    params:
        **drawing("basins.figures.basins"),
