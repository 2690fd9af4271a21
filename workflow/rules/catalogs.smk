# Real catalogues: tables → checked catalogue, and redshift survey → gravity; either or both → map
# → figures and FITS; and mocks that copy a catalogue

from pecvel.errors import InputError
from pecvel.fields.gravity.settings import GridSettings
from pecvel.growth.figures import FOOTPRINT
from pecvel.reconstruct.figures import DISTANCE_VIEWS, MAP_VIEWS
from pecvel.reconstruct.settings import MapSettings

CATALOGS = SETTINGS.catalogs
CATALOG = RUN + "/catalogs/{name}"
CF4 = "results/downloads/cf4"
GRID_NEED = needs.mesh_need(256, held=40, stored=5)
REPLICAS = [name for name, entry in CATALOGS.items() if entry.mocks and entry.tables()]
SINGLE = [name for name, entry in CATALOGS.items() if len(entry.tables()) == 1]
JOINT = [name for name, entry in CATALOGS.items() if entry.redshift_survey]

with refusing():
    for name in set(REPLICAS) & set(SCORED):
        raise InputError(f"catalogs: {name} is also the name of a mock survey; choose another")
SCORED += REPLICAS


def among(names):
    """A wildcard constraint that matches nothing if there are no names."""
    return one_of(names) or "(?!)"


def source_of(wildcards):
    """How one of an entry's tables of distances is read."""
    table = CATALOGS[wildcards.name].tables()[int(wildcards.get("number", 1)) - 1]
    return table.model_copy(update={"path": table.path or CF4 + "/table4.dat"})


def views_of(entry):
    views = [view for view in MAP_VIEWS if entry.tables() or view not in DISTANCE_VIEWS]
    return views + [FOOTPRINT] * bool(entry.redshift_survey)


def description_of(table):
    """The ReadMe that a user's fixed-width table is read by, if there is one."""
    readme = table and Path(table).with_name("ReadMe")
    return [str(readme)] if readme and readme.is_file() else []


def files_of(table):
    """All that reading a table opens."""
    return [table.path, *description_of(table.path), *filter(None, [table.covariance])]


def configured(entries, key, page):
    """An input that refuses its target, once that is asked for, if it has no entries."""

    def check(wildcards):
        with refusing():
            if not entries:
                raise InputError(f"the config has no entry under {key}; {page} shows how to add one")
        return []

    return check


def gravity_stage(entries):
    """The params of a rule that makes the gravity grid of one of `entries`."""
    maps = {"arguments": lambda wildcards: json.dumps(entries[wildcards.name].maps())}
    return stage("fields.gravity.reconstruction.make_gravity", SETTINGS.gravity) | maps


def map_stage(function):
    own = lambda wildcards: CATALOGS[wildcards.name].part(MapSettings)
    return stage(f"reconstruct.mapping.{function}", own, seed=SETTINGS.seed)


def map_resources(wildcards):
    entry = CATALOGS[wildcards.name]
    volume = (needs.map_size(entry.radius, entry.cell) / 120) ** 3
    return sized(needs.map_need(entry.radius, entry.cell), 5 + (10 + entry.realizations) * volume / 4)


def replica_arguments(wildcards):
    cuts = CATALOGS[wildcards.survey].model_dump(include={"cz_min", "cz_max"})
    return stage("replica", seed=SETTINGS.seed, h=SETTINGS.cosmology.h, **cuts)["arguments"](wildcards)


rule catalogs:
    input:
        configured(CATALOGS, "catalogs", "docs/reconstruct.md"),
        collect(CATALOG + "/map.{suffix}", name=CATALOGS, suffix=["nc", "fits"]),
        *(
            collect(CATALOG + "/{view}.{suffix}", name=name, view=views_of(entry), suffix=["pdf", "png"])
            for name, entry in CATALOGS.items()
        ),


rule download_cf4:
    output:
        CF4 + "/table4.dat",
        CF4 + "/ReadMe",
    log:
        "results/downloads/cf4.log",
    localrule: True
    params:
        folder=CF4,
        url="--url=" + (SETTINGS.cf4_url or ""),
    resources:
        **sized(),
    shell:
        "pecvel download {params.folder:q} {params.url:q}" + LOGGED


rule read_catalog:
    input:
        lambda wildcards: files_of(source_of(wildcards)),
    output:
        CATALOG + "/table.nc",
    log:
        RUN + "/logs/catalogs/{name}/table.log",
    wildcard_constraints:
        name=among(SINGLE),
    params:
        **stage("catalogs.reading.catalog.load_catalog", source_of),
    resources:
        **sized(),
    shell:
        CALL + " --out {output:q}" + LOGGED


use rule read_catalog as read_one_of_several with:
    output:
        CATALOG + "/table{number,[1-9]\\d*}.nc",
    log:
        RUN + "/logs/catalogs/{name}/table{number}.log",
    wildcard_constraints:
        name=among(CATALOGS),


rule combine_catalogs:
    input:
        lambda w: [f"{RUN}/catalogs/{w.name}/table{n + 1}.nc" for n in range(len(CATALOGS[w.name].tables()))],
    output:
        CATALOG + "/table.nc",
    log:
        RUN + "/logs/catalogs/{name}/table.log",
    wildcard_constraints:
        name=among([name for name, entry in CATALOGS.items() if len(entry.tables()) > 1]),
    params:
        **stage("catalogs.combining.combine"),
    resources:
        **sized(needs.Need(2 * needs.PROCESS, 0)),
    shell:
        STAGE


use rule read_catalog as read_map_survey with:
    input:
        lambda wildcards: files_of(CATALOGS[wildcards.name].redshift_survey),
    output:
        CATALOG + "/redshift_survey.nc",
    log:
        RUN + "/logs/catalogs/{name}/redshift_survey.log",
    wildcard_constraints:
        name=among(JOINT),
    params:
        **stage("catalogs.reading.catalog.load_catalog", lambda w: CATALOGS[w.name].redshift_survey),


rule map_gravity:
    input:
        results=[CATALOG + "/redshift_survey.nc", *rules.linear_power.output],
        maps=lambda wildcards: list(CATALOGS[wildcards.name].maps().values()),
    output:
        CATALOG + "/gravity.nc",
    log:
        RUN + "/logs/catalogs/{name}/gravity.log",
    wildcard_constraints:
        name=among(JOINT),
    params:
        **gravity_stage(CATALOGS),
    resources:
        **sized(needs.map_need(SETTINGS.gravity.radius, SETTINGS.gravity.cell, stored=5)),
    shell:
        CALL + " --out {output:q} {input.results:q}" + LOGGED


rule map_density:
    input:
        lambda wildcards: CATALOGS[wildcards.name].density_grid,
    output:
        CATALOG + "/density.nc",
    log:
        RUN + "/logs/catalogs/{name}/density.log",
    wildcard_constraints:
        name=among([name for name, entry in CATALOGS.items() if entry.density_grid]),
    params:
        **stage("fields.gravity.files.read_grid", lambda w: GridSettings(path=CATALOGS[w.name].density_grid)),
    resources:
        **sized(GRID_NEED),
    shell:
        CALL + " --out {output:q}" + LOGGED


rule reconstruct:
    input:
        CATALOG + "/table.nc",
        rules.linear_power.output,
        lambda w: [f"{RUN}/catalogs/{w.name}/density.nc"] if CATALOGS[w.name].density_grid else [],
    output:
        CATALOG + "/map.nc",
    log:
        RUN + "/logs/catalogs/{name}/map.log",
    wildcard_constraints:
        name=among([name for name in CATALOGS if name not in JOINT]),
    params:
        **map_stage("make_map"),
    resources:
        **{key: lambda wildcards, key=key: map_resources(wildcards)[key] for key in sized()},
    shell:
        STAGE


use rule reconstruct as reconstruct_jointly with:
    input:
        CATALOG + "/gravity.nc",
        rules.linear_power.output,
        lambda w: [f"{RUN}/catalogs/{w.name}/table.nc"] if CATALOGS[w.name].tables() else [],
    wildcard_constraints:
        name=among(JOINT),
    params:
        **map_stage("make_joint_map"),


rule export_map:
    input:
        CATALOG + "/map.nc",
    output:
        CATALOG + "/map.fits",
    log:
        RUN + "/logs/catalogs/{name}/summary.log",
    wildcard_constraints:
        name=among(CATALOGS),
    params:
        code=[code_hash(f"pecvel.reconstruct.{part}") for part in ("fits_file", "summary")],
    resources:
        **sized(),
    shell:
        "pecvel export {input:q} {output:q}" + LOGGED


rule draw_map:
    input:
        CATALOG + "/map.nc",
    output:
        multiext(CATALOG + "/{view}", ".pdf", ".png"),
    log:
        RUN + "/logs/catalogs/{name}/draw_{view}.log",
    wildcard_constraints:
        name=among(CATALOGS),
        view=one_of([*MAP_VIEWS, FOOTPRINT]),
    params:
        **drawing("reconstruct.figures.{view}", "growth.figures.{view}"),
    resources:
        **sized(),
    shell:
        DRAW


rule replica:
    input:
        mock_snapshot,
        RUN + "/catalogs/{survey}/table.nc",
    output:
        MOCK,
    log:
        RUN + "/logs/catalogs/{survey}/observer{observer}.log",
    wildcard_constraints:
        survey=among(REPLICAS),
    params:
        **stage("replica", SETTINGS.replica) | {"arguments": replica_arguments},
    resources:
        **sized(needs.Need(3 * needs.PROCESS, 0), 5 + pass_minutes(MOCK_SIDE)),
    shell:
        STAGE
