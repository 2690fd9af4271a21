# Real catalogues: table → checked catalogue → map → figures and FITS; and mocks that copy them

import hashlib
from importlib.resources import files

from pecvel.errors import InputError
from pecvel.sections.catalogs import MapSettings, SourceSettings
from pecvel.stages.reconstruct import FIGURES as MAP_FIGURES

CATALOGS = SETTINGS.catalogs
CATALOG = RUN + "/catalogs/{name}"
CF4 = "results/downloads/cf4"
REPLICAS = [name for name, entry in CATALOGS.items() if entry.mocks]
# The presets are data, so no code hash covers them.
PRESETS_DIGEST = hashlib.sha256((files("pecvel") / "catalogs/reading/presets.toml").read_bytes()).hexdigest()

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
    return entry.part(SourceSettings).model_dump_json()


def description_of(wildcards):
    """The ReadMe that a fixed-width table is read by, if there is one."""
    readme = Path(table_of(wildcards)).with_name("ReadMe")
    return [str(readme)] if readme.is_file() and CATALOGS[wildcards.name].path else []


def map_resources(wildcards):
    entry = CATALOGS[wildcards.name]
    size = round(2 * entry.radius / entry.cell) + 20
    minutes = 5 + (10 + entry.realizations) * (size / 120) ** 3 / 4
    return sized(needs.mesh_need(size, held=100, stored=8), minutes)


def replica_arguments(wildcards):
    cuts = CATALOGS[wildcards.survey].model_dump(include={"cz_min", "cz_max"})
    return stage("replica", seed=SETTINGS.seed, h=SETTINGS.cosmology.h, **cuts)["arguments"](wildcards)


rule catalogs:
    input:
        collect(CATALOG + "/map.{suffix}", name=CATALOGS, suffix=["nc", "fits"]),
        collect(CATALOG + "/{view}.{suffix}", name=CATALOGS, view=MAP_FIGURES, suffix=["pdf", "png"]),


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
        description_of,
    output:
        CATALOG + "/table.nc",
    log:
        RUN + "/logs/catalogs/{name}/table.log",
    wildcard_constraints:
        name=among(CATALOGS),
    params:
        **stage("read_catalog") | {"settings": source_of, "presets": PRESETS_DIGEST},
    resources:
        **sized(),
    shell:
        CALL + " --out {output:q}" + LOGGED


rule reconstruct:
    input:
        rules.read_catalog.output,
        rules.linear_power.output,
    output:
        CATALOG + "/map.nc",
    log:
        RUN + "/logs/catalogs/{name}/map.log",
    wildcard_constraints:
        name=among(CATALOGS),
    params:
        **stage("reconstruct", seed=SETTINGS.seed)
        | {"settings": lambda w: CATALOGS[w.name].part(MapSettings).model_dump_json()},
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
        code=[code_hash(f"pecvel.reports.map_{part}") for part in ("fits", "summary")],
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
        view=one_of(MAP_FIGURES),
    params:
        code=lambda w: [code_hash(f"pecvel.figures.{module}") for module in (f"map_{w.view}", "render")],
    resources:
        **sized(),
    shell:
        "pecvel draw map_{wildcards.view} {input:q} {output:q}" + LOGGED


rule replica:
    input:
        rules.simulation.output,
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
        **sized(needs.Need(3 * needs.PROCESS, 0), 5 + PASS_MINUTES),
    shell:
        STAGE
