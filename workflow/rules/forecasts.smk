# Mock surveys → each observer's growth rates and bulk flows → their errors. Not in the default target.

from pecvel.mocks.forecast.settings import FlowSpheres

FORECAST = SETTINGS.forecast
FORECAST_GRID = RUN + "/forecasts/gravity{observer}.nc"
FORECAST_OBSERVER = RUN + "/forecasts/{survey}/observer{observer}.nc"


def forecast_observers(wildcards):
    """The names are checked only here, so that a run with other surveys can make the rest."""
    kinds = {name: survey.indicator for name, survey in SETTINGS.galaxy_surveys.items()}
    redshifts = [name for name, kind in kinds.items() if kind == "none"]
    asked = [("surveys", name, SCORED) for name in FORECAST.surveys]
    asked += [("redshift_survey", FORECAST.redshift_survey, redshifts)] * bool(FORECAST.redshift_survey)
    with refusing():
        for key, name, known in asked:
            if name not in known:
                raise InputError(f"forecast.{key} cannot be {name!r}; choose from {', '.join(known)}")
    return collect(FORECAST_OBSERVER, survey=FORECAST.surveys, observer=range(FORECAST.observers))


def forecast_grid(wildcards):
    """Only surveys of galaxies in halos share their sky with a redshift survey."""
    shares = FORECAST.redshift_survey and wildcards.survey in SETTINGS.galaxy_surveys
    return FORECAST_GRID.format(**wildcards) if shares else []


rule forecast:
    input:
        multiext(RUN + "/forecast", ".md", ".nc", ".pdf", ".png"),


rule forecast_gravity:
    input:
        lambda wildcards: MOCK.format(survey=FORECAST.redshift_survey, **wildcards),
        rules.linear_power.output,
    output:
        FORECAST_GRID,
    log:
        RUN + "/logs/forecasts/gravity{observer}.log",
    params:
        **stage("mocks.forecast.observer.mock_gravity", SETTINGS.gravity),
    resources:
        **sized(needs.map_need(SETTINGS.gravity.radius, SETTINGS.gravity.cell, stored=5)),
    shell:
        STAGE


rule forecast_observer:
    input:
        MOCK,
        lambda wildcards: sky_of(wildcards).folder + "/truth.nc",
        rules.linear_power.output,
        forecast_grid,
    output:
        FORECAST_OBSERVER,
    log:
        RUN + "/logs/forecasts/{survey}_{observer}.log",
    params:
        **stage(
            "mocks.forecast.observer.measure_observer",
            FORECAST.part(FlowSpheres),
            seed=SETTINGS.seed,
            alone=SETTINGS.growth_alone.model_dump(exclude={"relation", "scan"}),
            growth=SETTINGS.growth.model_dump(exclude={"relation", "scan"}),
        ),
    resources:
        **sized(needs.Need(4 * needs.PROCESS + 20_000 * GALAXIES, 0), 10 + GALAXIES / 10_000),
    shell:
        STAGE


rule forecast_errors:
    input:
        forecast_observers,
    output:
        RUN + "/forecast.nc",
    log:
        RUN + "/logs/forecast.log",
    params:
        **stage("mocks.forecast.errors.gather", FORECAST),
    resources:
        **sized(),
    shell:
        STAGE


rule draw_forecast:
    input:
        rules.forecast_errors.output,
    output:
        multiext(RUN + "/forecast", ".pdf", ".png"),
    log:
        RUN + "/logs/draw_forecast.log",
    params:
        **drawing("mocks.figures.forecast"),
    resources:
        **sized(),
    shell:
        DRAW
