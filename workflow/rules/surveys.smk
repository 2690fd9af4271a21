# snapshot → true fields → mock surveys of the sky → every estimator's scores → scoreboard

from collections import namedtuple

TRUTH = RUN + "/truth.nc"
MOCK = RUN + "/mocks/{survey}/observer{observer}.nc"
SCORES = RUN + "/scores/{survey}/observer{observer}.nc"
BOARD = SETTINGS.scoreboard
TRUTH_MESH = SETTINGS.truth.mesh(MOCK_SIDE, MOCK_BOX.box)
# Mocks that copy a real catalogue add their names.
SCORED = list(SETTINGS.surveys)
SCORED += [name for name, survey in SETTINGS.galaxy_surveys.items() if survey.indicator != "none"]
Viewpoint = namedtuple("Viewpoint", ["folder", "seed", "observer"])


wildcard_constraints:
    observer=r"0|[1-9]\d*",


def mock_settings(wildcards):
    """Checked only for the mocks that are asked for, so that a small box can run the rest."""
    with refusing():
        return SETTINGS.survey(wildcards.survey).model_dump_json()


def scored(name):
    if name not in SCORED:
        sys.exit(f"pecvel: the scoreboard has no survey {name!r}; there are {', '.join(SCORED)}")
    return name


def sky_of(wildcards):
    """The box of a mock, and the observer's number in it.

    The run's own simulation is too coarse for halos, so galaxy surveys take the judging boxes in
    turn, unless the user gives a simulation.
    """
    observer, seeds = int(wildcards.observer), SETTINGS.boxes.judging
    if MOCK_BOX.files or wildcards.survey not in SETTINGS.galaxy_surveys:
        return Viewpoint(RUN, SETTINGS.seed, observer)
    observer, turn = divmod(observer, len(seeds))
    return Viewpoint(f"{RUN}/boxes/judging/seed{seeds[turn]}", seeds[turn], observer)


def board_surveys():
    return [scored(name) for name in BOARD.surveys or SCORED]


def board_view(wildcards):
    survey = BOARD.detailed if BOARD.detailed in board_surveys() else board_surveys()[0]
    return json.dumps({"name": wildcards.name, "survey": survey})


GALAXIES = max([200_000] + [survey.galaxies for survey in SETTINGS.surveys.values()])


rule truth:
    input:
        mock_snapshot,
    output:
        TRUTH,
    log:
        RUN + "/logs/truth.log",
    params:
        **stage("truth", SETTINGS.truth),
    resources:
        **sized(needs.mesh_need(TRUTH_MESH, held=14, stored=4), 5 + pass_minutes(MOCK_SIDE)),
    shell:
        STAGE


rule mock:
    input:
        mock_snapshot,
        TRUTH,
    output:
        MOCK,
    log:
        RUN + "/logs/mock_{survey}_{observer}.log",
    wildcard_constraints:
        survey=one_of(SETTINGS.surveys),
    params:
        **stage("mock", seed=SETTINGS.seed, h=SETTINGS.cosmology.h) | {"settings": mock_settings},
    resources:
        **sized(
            needs.Need(needs.mesh_need(TRUTH_MESH, held=8).memory + 6000 * GALAXIES, 150 * GALAXIES),
            5 + pass_minutes(MOCK_SIDE),
        ),
    shell:
        STAGE


rule mock_csv:
    input:
        MOCK,
    output:
        RUN + "/mocks/{survey}/observer{observer}.csv",
    log:
        RUN + "/logs/mock_csv_{survey}_{observer}.log",
    params:
        code=code_hash("pecvel.catalogs.export"),
    resources:
        **sized(needs.Need(needs.PROCESS + 1000 * GALAXIES, 200 * GALAXIES)),
    shell:
        "pecvel csv {input:q} {output:q}" + LOGGED


rule scores:
    input:
        MOCK,
        lambda wildcards: sky_of(wildcards).folder + "/truth.nc",
        rules.linear_power.output,
    output:
        SCORES,
    log:
        RUN + "/logs/scores_{survey}_{observer}.log",
    params:
        **stage(
            "scores",
            SETTINGS.scores,
            seed=SETTINGS.seed,
            realizations=lambda wildcards: BOARD.realizations * (wildcards.survey == BOARD.detailed),
            misinform=lambda wildcards: wildcards.survey == BOARD.detailed,
        ),
    resources:
        **sized(
            needs.Need(needs.mesh_need(TRUTH_MESH, held=10).memory + 5000 * GALAXIES, 2e6),
            10 + GALAXIES / 20_000,
        ),
    shell:
        STAGE


rule survey_maps:
    input:
        lambda _: SCORES.format(survey=scored(BOARD.example), observer=0),
    output:
        RUN + "/figures/survey_maps.nc",
    log:
        RUN + "/logs/survey_maps.log",
    params:
        **stage("survey_maps"),
    resources:
        **sized(),
    shell:
        STAGE


rule scoreboard_data:
    input:
        lambda _: collect(SCORES, survey=board_surveys(), observer=range(BOARD.observers)),
    output:
        RUN + "/scoreboard.nc",
    log:
        RUN + "/logs/scoreboard.log",
    params:
        **stage("scoreboard"),
    resources:
        **sized(),
    shell:
        STAGE


rule scoreboard_view:
    input:
        rules.scoreboard_data.output,
    output:
        RUN + "/figures/{name}.nc",
    log:
        RUN + "/logs/view_{name}.log",
    wildcard_constraints:
        name="scoreboard|scoreboard_profiles",
    params:
        **stage("scoreboard_view") | {"arguments": board_view},
    resources:
        **sized(),
    shell:
        STAGE


# The part of the default target: one mock, through every placement and filter.
rule surveys:
    input:
        drawn("survey_maps"),
        f"{RUN}/mocks/{BOARD.example}/observer0.csv",


rule scoreboard:
    input:
        multiext(RUN + "/scoreboard", ".md", ".nc"),
        drawn("scoreboard", "scoreboard_profiles"),
