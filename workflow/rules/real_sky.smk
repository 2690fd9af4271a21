# The scoreboard on the real sky. None of this is in the default target.
#   distances → sample; with a map, a grid or a column → predicted velocities → scores → page, figure

from pecvel.prediction.real_sky.settings import FoldSettings, JudgeSettings
from pecvel.reconstruct.settings import MapSettings

JUDGES = SETTINGS.real_sky
JUDGE, JUDGE_LOG = RUN + "/real_sky/{board}", RUN + "/logs/real_sky/{board}"
# Linear theory pads a cube of the largest size to twice its side.
CUBE_NEED = needs.mesh_need(320, held=50)


wildcard_constraints:
    board=among(JUDGES),


def predictions_of(wildcards):
    fields = SETTINGS.contenders(wildcards.board).items()
    return [f"{RUN}/real_sky/{wildcards.board}/{kind}/{name}.nc" for kind, names in fields for name in names]


def folds_resources(wildcards):
    entry = MapSettings() if wildcards.field in JUDGES[wildcards.board].stored else CATALOGS[wildcards.field]
    volume = (needs.map_size(entry.radius, entry.cell) / 120) ** 3
    return sized(needs.map_need(entry.radius, entry.cell, stored=0), 5 + JUDGES[wildcards.board].folds * volume / 2)


rule real_sky:
    input:
        configured(JUDGES, "real_sky", "docs/real-sky.md"),
        collect(JUDGE + "/scoreboard.{suffix}", board=JUDGES, suffix=["nc", "md", "pdf", "png"]),


rule read_judges:
    input:
        lambda wildcards: files_of(JUDGES[wildcards.board].distances),
    output:
        JUDGE + "/table.nc",
    log:
        JUDGE_LOG + "/table.log",
    params:
        **stage("catalogs.reading.catalog.load_catalog", lambda w: JUDGES[w.board].distances),
    resources:
        **sized(),
    shell:
        CALL + " --out {output:q}" + LOGGED


rule judging_sample:
    input:
        rules.read_judges.output,
        rules.linear_power.output,
    output:
        JUDGE + "/sample.nc",
    log:
        JUDGE_LOG + "/sample.log",
    params:
        **stage("prediction.real_sky.sample.make_sample", lambda w: JUDGES[w.board].part(JudgeSettings)),
    resources:
        **sized(),
    shell:
        STAGE


rule judged_map:
    input:
        rules.judging_sample.output,
        lambda w: JUDGES[w.board].stored.get(w.field, f"{RUN}/catalogs/{w.field}/map.nc"),
    output:
        JUDGE + "/maps/{field}.nc",
    log:
        JUDGE_LOG + "/maps/{field}.log",
    params:
        **stage("prediction.real_sky.fields.of_stored", lambda w: JUDGES[w.board].part(FoldSettings), seed=SETTINGS.seed),
    resources:
        **{key: lambda wildcards, key=key: folds_resources(wildcards)[key] for key in sized()},
    shell:
        STAGE


rule judged_grid:
    input:
        results=[*rules.judging_sample.output, *rules.linear_power.output],
        cubes=lambda wildcards: JUDGES[wildcards.board].grids[wildcards.field].files(),
    output:
        JUDGE + "/grids/{field}.nc",
    log:
        JUDGE_LOG + "/grids/{field}.log",
    params:
        **stage("prediction.real_sky.fields.of_grid", lambda w: JUDGES[w.board].grids[w.field]),
    resources:
        **sized(CUBE_NEED, 10),
    shell:
        CALL + " --out {output:q} {input.results:q}" + LOGGED


rule judged_column:
    input:
        results=rules.judging_sample.output,
        table=lambda wildcards: JUDGES[wildcards.board].velocities[wildcards.field].path,
    output:
        JUDGE + "/velocities/{field}.nc",
    log:
        JUDGE_LOG + "/velocities/{field}.log",
    params:
        **stage("prediction.real_sky.fields.of_column", lambda w: JUDGES[w.board].velocities[w.field]),
    resources:
        **sized(),
    shell:
        CALL + " --out {output:q} {input.results:q}" + LOGGED


rule score_real_sky:
    input:
        rules.judging_sample.output,
        predictions_of,
    output:
        JUDGE + "/scoreboard.nc",
    log:
        JUDGE_LOG + "/scoreboard.log",
    params:
        **stage("prediction.real_sky.scores.score_fields"),
    resources:
        **sized(minutes=10),
    shell:
        STAGE


rule tabulate_real_sky:
    input:
        rules.score_real_sky.output,
    output:
        report(JUDGE + "/scoreboard.md", category="Tables"),
    log:
        JUDGE_LOG + "/tabulate.log",
    params:
        module="pecvel.prediction.real_sky.page",
        code=code_hash("pecvel.prediction.real_sky.page"),
    resources:
        **sized(),
    shell:
        "pecvel tabulate {params.module} {input:q} {output:q}" + LOGGED


rule draw_real_sky:
    input:
        rules.score_real_sky.output,
    output:
        multiext(JUDGE + "/scoreboard", ".pdf", ".png"),
    log:
        JUDGE_LOG + "/draw.log",
    params:
        **drawing("prediction.figures.real_sky"),
    resources:
        **sized(),
    shell:
        DRAW
