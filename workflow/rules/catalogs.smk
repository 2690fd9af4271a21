# Real catalogues: table → checked catalogue → map → figures and FITS; and mocks that copy them

from pecvel.errors import InputError
from pecvel.catalogs.reading.settings import ReadSettings
from pecvel.fields.gravity.settings import GridSettings
from pecvel.reconstruct.figures import MAP_VIEWS
from pecvel.reconstruct.settings import MapSettings

CATALOGS = SETTINGS.catalogs
CATALOG = RUN + "/catalogs/{name}"
CF4 = "results/downloads/cf4"
GRID_NEED = needs.mesh_need(256, held=40, stored=5)
REPLICAS = [name for name, entry in CATALOGS.items() if entry.mocks]

with refusing():
    for name in set(REPLICAS) & set(SCORED):
        raise InputError(f"catalogs: {name} is also the name of a mock survey; choose another")
SCORED += REPLICAS


def among(names):
    """A wildcard constraint that matches nothing if there are no names."""
    return one_of(names) or "(?!)"


def table_of(wildcards):
    return CATALOGS[wildcards.name].path or CF4 + "/table4.dat"


def source_of(wildcards):
    entry = CATALOGS[wildcards.name].model_copy(update={"path": table_of(wildcards)})
    return entry.part(ReadSettings)


def description_of(table):
    """The ReadMe that a user's fixed-width table is read by, if there is one."""
    readme = table and Path(table).with_name("ReadMe")
    return [str(readme)] if readme and readme.is_file() else []


def configured(entries, key, page):
    """An input that refuses its target, once that is asked for, if it has no entries."""

    def check(wildcards):
        with refusing():
            if not entries:
                raise InputError(f"the config has no entry under {key}; {page} shows how to add one")
        return []

    return check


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
        collect(CATALOG + "/{view}.{suffix}", name=CATALOGS, view=MAP_VIEWS, suffix=["pdf", "png"]),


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
        table_of,
        lambda wildcards: description_of(CATALOGS[wildcards.name].path),
    output:
        CATALOG + "/table.nc",
    log:
        RUN + "/logs/catalogs/{name}/table.log",
    wildcard_constraints:
        name=among(CATALOGS),
    params:
        **stage("catalogs.reading.catalog.load_catalog", source_of),
    resources:
        **sized(),
    shell:
        CALL + " --out {output:q}" + LOGGED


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
        rules.read_catalog.output,
        rules.linear_power.output,
        lambda w: [f"{RUN}/catalogs/{w.name}/density.nc"] if CATALOGS[w.name].density_grid else [],
    output:
        CATALOG + "/map.nc",
    log:
        RUN + "/logs/catalogs/{name}/map.log",
    wildcard_constraints:
        name=among(CATALOGS),
    params:
        **stage("reconstruct.mapping.make_map", lambda w: CATALOGS[w.name].part(MapSettings), seed=SETTINGS.seed),
    resources:
        **{key: lambda wildcards, key=key: map_resources(wildcards)[key] for key in sized()},
    shell:
        STAGE


rule export_map:
    input:
        rules.reconstruct.output,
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
        rules.reconstruct.output,
    output:
        multiext(CATALOG + "/{view}", ".pdf", ".png"),
    log:
        RUN + "/logs/catalogs/{name}/draw_{view}.log",
    wildcard_constraints:
        name=among(CATALOGS),
        view=one_of(MAP_VIEWS),
    params:
        **drawing("reconstruct.figures.{view}"),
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
