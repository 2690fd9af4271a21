# halos → galaxies; and with a real redshift survey, their fit to it and a figure of the two

from pecvel.mocks.galaxies.settings import PRIORS

CHECK = SETTINGS.galaxy_check
CHECKED_SURVEY = RUN + "/galaxy_survey.nc"


def checked_table(wildcards):
    with refusing():
        if not CHECK.survey:
            raise InputError("galaxy_check.survey must name a redshift survey; see docs/galaxies.md")
    return [CHECK.survey.path, *description_of(CHECK.survey.path)]


def checked_boxes(role, most=None):
    """The halos that a fit or a comparison uses, by seed: the user's own, or boxes of a `role`."""
    if MOCK_BOX.files:
        return {SETTINGS.seed: HALOS}
    return {seed: f"{RUN}/boxes/{role}/seed{seed}/halos.nc" for seed in getattr(BOXES, role)[:most]}


def galaxy_need(boxes=1, galaxies=0):
    """Of the hosts in so many `boxes`, and a table of so many `galaxies`."""
    hosts = (50 + 50 * boxes) * SETTINGS.halos.field_density * CHECKED_BOX**3
    return needs.Need(2 * needs.PROCESS + hosts + 250 * galaxies, 90 * galaxies)


FITTED, JUDGED = checked_boxes("calibration", 2), checked_boxes("judging")
CHECKED_BOX = MOCK_BOX.box if MOCK_BOX.files else BOXES.box
STORED = next(iter(JUDGED))
# Past the knee, each magnitude adds about φ* galaxies to a unit of volume.
STORED_DENSITY = SETTINGS.galaxies.phi_star * max(SETTINGS.galaxy_limit - SETTINGS.galaxies.m_star, 1)


rule galaxies:
    input:
        JUDGED[STORED],
    output:
        RUN + "/galaxies.nc",
    log:
        RUN + "/logs/galaxies.log",
    params:
        **stage(
            "mocks.galaxies.population.populate",
            SETTINGS.galaxies,
            seed=STORED,
            absolute_mag=SETTINGS.galaxy_limit,
        ),
    resources:
        **sized(galaxy_need(galaxies=STORED_DENSITY * CHECKED_BOX**3)),
    shell:
        STAGE


rule galaxy_survey:
    input:
        checked_table,
    output:
        CHECKED_SURVEY,
    log:
        RUN + "/logs/galaxy_survey.log",
    params:
        **stage("catalogs.reading.catalog.load_catalog", CHECK.survey),
    resources:
        **sized(),
    shell:
        CALL + " --out {output:q}" + LOGGED


rule fit_galaxies:
    input:
        configured(FITTED, "boxes.calibration", "docs/mocks.md"),
        CHECKED_SURVEY,
        list(FITTED.values()),
    output:
        RUN + "/galaxy_fit.nc",
    log:
        RUN + "/logs/galaxy_fit.log",
    params:
        **stage(
            "mocks.galaxies.fit.fit_galaxies",
            CHECK.cuts(),
            seeds=list(FITTED),
            fixed=SETTINGS.galaxies.model_dump(exclude=set(PRIORS)),
        ),
    resources:
        **sized(galaxy_need(len(FITTED)), 5 + 2 * len(FITTED) * CHECK.observers),
    shell:
        STAGE


rule compare_galaxies:
    input:
        CHECKED_SURVEY,
        rules.linear_power.output,
        list(JUDGED.values()),
    output:
        RUN + "/figures/galaxy_check.nc",
    log:
        RUN + "/logs/galaxy_check.log",
    params:
        **stage(
            "mocks.galaxies.comparison.compare_galaxies",
            CHECK.cuts(),
            seeds=list(JUDGED),
            galaxies=SETTINGS.galaxies.model_dump(),
        ),
    resources:
        **sized(galaxy_need(), 5 + len(JUDGED) * CHECK.observers / 10),
    shell:
        STAGE


rule galaxy_fit:
    input:
        multiext(RUN + "/galaxy_fit", ".md", ".nc"),


rule galaxy_check:
    input:
        drawn("galaxy_check"),
