# Calibration and the growth rate. None of this is in the default target.
#   raw observables → calibrated catalogue
#   redshift survey or density grid → gravity; with distances → fσ8 → figures
#   distances alone → fσ8 → its figure
#   small boxes → fσ8 for each mock observer → its bias and scatter

from pecvel.growth.calibration.settings import CalibrationSettings
from pecvel.growth.figures import ALONE_VIEWS, FOOTPRINT, GROWTH_VIEWS as GROWTH_FIGURES
from pecvel.stages.initial_conditions import Settings as InitialSettings

CALIBRATIONS, PLANES, COMPARISONS = SETTINGS.calibrations, SETTINGS.planes, SETTINGS.comparisons
CALIBRATION, COMPARISON = RUN + "/calibrations/{name}", RUN + "/growth/{name}"
SURVEYED = [name for name, entry in COMPARISONS.items() if entry.redshift_survey]
ALONE = [name for name, entry in COMPARISONS.items() if not (entry.redshift_survey or entry.density_grid)]
COMPARED = [name for name in COMPARISONS if name not in ALONE]
GROWTH_VIEWS = [view for view in GROWTH_FIGURES if SETTINGS.growth.scan or view != "scan"]
GROWTH_BOX = RUN + "/growth_mocks/seed{ensemble_seed,\\d+}"
GROWTH_MOCKS = SETTINGS.growth_mocks
GROWTH_NEED = needs.simulation_need(GROWTH_MOCKS.particles, 1, 1)
# Bytes of the candidates from which a survey's galaxies are selected.
GROWTH_HOSTS = 8000 * max(GROWTH_MOCKS.distances, GROWTH_MOCKS.redshifts)


def raw_table(wildcards):
    """The settings of the table that a calibration or comparison reads."""
    entries = CALIBRATIONS if wildcards.part == "calibrations" else COMPARISONS
    return getattr(entries[wildcards.name], wildcards.table)


rule calibrations:
    input:
        configured(CALIBRATIONS | PLANES, "calibrations or planes", "docs/calibration.md"),
        collect(CALIBRATION + "/catalog.nc", name=CALIBRATIONS),
        collect(CALIBRATION + "/plane.nc", name=PLANES),


rule growth:
    input:
        configured(COMPARISONS, "comparisons", "docs/growth.md"),
        collect(COMPARISON + "/growth.nc", name=COMPARISONS),
        collect(COMPARISON + "/{view}.{suffix}", name=COMPARED, view=GROWTH_VIEWS, suffix=["pdf", "png"]),
        collect(COMPARISON + "/{view}.{suffix}", name=ALONE, view=ALONE_VIEWS, suffix=["pdf", "png"]),
        collect(COMPARISON + "/{view}.{suffix}", name=SURVEYED, view=FOOTPRINT, suffix=["pdf", "png"]),


rule read_growth_table:
    input:
        lambda wildcards: files_of(raw_table(wildcards)),
    output:
        RUN + "/{part}/{name}/{table}.nc",
    log:
        RUN + "/logs/{part}/{name}/{table}.log",
    wildcard_constraints:
        part="calibrations|growth",
        name=among([*CALIBRATIONS, *COMPARISONS]),
        table="table|distances|redshift_survey",
    params:
        **stage("catalogs.reading.catalog.load_catalog", raw_table),
    resources:
        **sized(),
    shell:
        CALL + " --out {output:q}" + LOGGED


rule calibrate:
    input:
        CALIBRATION + "/table.nc",
        rules.linear_power.output,
    output:
        CALIBRATION + "/catalog.nc",
    log:
        RUN + "/logs/calibrations/{name}/catalog.log",
    wildcard_constraints:
        name=among(CALIBRATIONS),
    params:
        **stage("growth.calibration.distances.make_distances", lambda w: CALIBRATIONS[w.name].part(CalibrationSettings)),
    resources:
        **sized(needs.Need(2 * needs.PROCESS, 0)),
    shell:
        STAGE


rule fit_plane:
    input:
        lambda wildcards: PLANES[wildcards.name].path,
        lambda wildcards: description_of(PLANES[wildcards.name].path),
    output:
        CALIBRATION + "/plane.nc",
    log:
        RUN + "/logs/calibrations/{name}/plane.log",
    wildcard_constraints:
        name=among(PLANES),
    params:
        **stage("growth.calibration.plane.measure_plane", lambda wildcards: PLANES[wildcards.name]),
    resources:
        **sized(),
    shell:
        CALL + " --out {output:q}" + LOGGED


rule gravity:
    input:
        results=[COMPARISON + "/redshift_survey.nc", *rules.linear_power.output],
        maps=lambda wildcards: list(COMPARISONS[wildcards.name].maps().values()),
    output:
        COMPARISON + "/gravity.nc",
    log:
        RUN + "/logs/growth/{name}/gravity.log",
    wildcard_constraints:
        name=among(SURVEYED),
    params:
        **gravity_stage(COMPARISONS),
    resources:
        **sized(needs.map_need(SETTINGS.gravity.radius, SETTINGS.gravity.cell, stored=5)),
    shell:
        CALL + " --out {output:q} {input.results:q}" + LOGGED


rule draw_footprint:
    input:
        rules.gravity.output,
    output:
        multiext(f"{COMPARISON}/{FOOTPRINT}", ".pdf", ".png"),
    log:
        RUN + "/logs/growth/{name}/draw_footprint.log",
    wildcard_constraints:
        name=among(SURVEYED),
    params:
        **drawing("growth.figures.footprint"),
    resources:
        **sized(),
    shell:
        DRAW


rule density_grid:
    input:
        lambda wildcards: COMPARISONS[wildcards.name].density_grid.path,
    output:
        COMPARISON + "/gravity.nc",
    log:
        RUN + "/logs/growth/{name}/gravity.log",
    wildcard_constraints:
        name=among([name for name, entry in COMPARISONS.items() if entry.density_grid]),
    params:
        **stage("fields.gravity.files.read_grid", lambda wildcards: COMPARISONS[wildcards.name].density_grid),
    resources:
        **sized(GRID_NEED),
    shell:
        CALL + " --out {output:q}" + LOGGED


rule compare:
    input:
        COMPARISON + "/distances.nc",
        COMPARISON + "/gravity.nc",
        rules.linear_power.output,
    output:
        COMPARISON + "/growth.nc",
    log:
        RUN + "/logs/growth/{name}/growth.log",
    wildcard_constraints:
        name=among(COMPARED),
    params:
        **stage("growth.measurement.measure_growth", SETTINGS.growth),
    resources:
        **sized(needs.Need(4 * needs.PROCESS, 0), 10),
    shell:
        STAGE


rule fit_alone:
    input:
        COMPARISON + "/distances.nc",
        rules.linear_power.output,
    output:
        COMPARISON + "/growth.nc",
    log:
        RUN + "/logs/growth/{name}/growth.log",
    wildcard_constraints:
        name=among(ALONE),
    params:
        **stage("growth.alone.measurement.measure_alone", SETTINGS.growth_alone),
    resources:
        **sized(needs.Need(7 * needs.PROCESS, 0), 10),
    shell:
        STAGE


rule draw_growth:
    input:
        COMPARISON + "/growth.nc",
    output:
        multiext(COMPARISON + "/{view}", ".pdf", ".png"),
    log:
        RUN + "/logs/growth/{name}/draw_{view}.log",
    wildcard_constraints:
        name=among(COMPARISONS),
        view=one_of([*GROWTH_VIEWS, *ALONE_VIEWS]),
    params:
        **drawing("growth.figures.{view}"),
    resources:
        **sized(),
    shell:
        DRAW


rule growth_ensemble:
    input:
        drawn("growth_bias"),


rule growth_initial_conditions:
    input:
        rules.linear_power.output,
    output:
        temp(GROWTH_BOX + "/initial_conditions.nc"),
    log:
        GROWTH_BOX + "/initial_conditions.log",
    params:
        **stage(
            "initial_conditions",
            InitialSettings(particles=GROWTH_MOCKS.particles, box=GROWTH_MOCKS.box),
            seed=SETTINGS.seed,
        ),
    resources:
        **sized(GROWTH_NEED),
    shell:
        STAGE


# The priorities finish one box before the next begins, which frees its temporary files.
rule growth_simulation:
    input:
        rules.growth_initial_conditions.output,
    output:
        temp(GROWTH_BOX + "/snapshot.nc"),
    log:
        GROWTH_BOX + "/simulation.log",
    params:
        **stage("simulation"),
    priority: 1
    resources:
        **sized(GROWTH_NEED),
    shell:
        STAGE


rule growth_mocks:
    input:
        rules.growth_simulation.output,
        rules.linear_power.output,
    output:
        GROWTH_BOX + "/fsigma8.nc",
    log:
        GROWTH_BOX + "/fsigma8.log",
    params:
        **stage(
            "mocks.survey_pairs.growth_rates",
            GROWTH_MOCKS,
            seed=SETTINGS.seed,
            gravity=SETTINGS.gravity.model_dump(exclude={"mag_limit"}) | {"mag_limit": None},
            growth=SETTINGS.growth.model_dump(exclude={"scan"}),
        ),
    priority: 2
    resources:
        **sized(needs.Need(GROWTH_NEED.memory + 2 * needs.PROCESS + GROWTH_HOSTS, 0), 5 + GROWTH_MOCKS.observers),
    shell:
        STAGE


rule growth_bias:
    input:
        collect(
            rules.growth_mocks.output,
            ensemble_seed=range(SETTINGS.seed, SETTINGS.seed + SETTINGS.growth_boxes),
        ),
    output:
        RUN + "/figures/growth_bias.nc",
    log:
        RUN + "/logs/growth_bias.log",
    params:
        **stage("mocks.growth_bias.growth_bias"),
    resources:
        **sized(),
    shell:
        STAGE
