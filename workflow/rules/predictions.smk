# Predictions: a table of targets and a map → velocities and cosmological redshifts

from pecvel.errors import InputError
from pecvel.prediction.figures import PREDICTION_VIEWS
from pecvel.prediction.settings import PredictionSettings, TargetSettings

PREDICTIONS = SETTINGS.predictions
PREDICTION = RUN + "/predictions/{name}"

with refusing():
    for name, entry in PREDICTIONS.items():
        if entry.catalog not in (None, *CATALOGS):
            raise InputError(f"predictions.{name}.catalog: there is no {entry.catalog} under catalogs")


def predicting_map(wildcards):
    entry = PREDICTIONS[wildcards.name]
    return entry.map or f"{RUN}/catalogs/{entry.catalog}/map.nc"


rule predictions:
    input:
        configured(PREDICTIONS, "predictions", "docs/predict.md"),
        collect(PREDICTION + "/prediction.{suffix}", name=PREDICTIONS, suffix=["nc", "csv"]),
        collect(PREDICTION + "/{view}.{suffix}", name=PREDICTIONS, view=PREDICTION_VIEWS, suffix=["pdf", "png"]),


rule read_targets:
    input:
        lambda wildcards: PREDICTIONS[wildcards.name].path,
        lambda wildcards: description_of(PREDICTIONS[wildcards.name].path),
    output:
        PREDICTION + "/targets.nc",
    log:
        RUN + "/logs/predictions/{name}/targets.log",
    wildcard_constraints:
        name=among(PREDICTIONS),
    params:
        **stage("prediction.targets.load_targets", lambda w: PREDICTIONS[w.name].part(TargetSettings)),
    resources:
        **sized(),
    shell:
        CALL + " --out {output:q}" + LOGGED


rule predict:
    input:
        predicting_map,
        rules.read_targets.output,
    output:
        PREDICTION + "/prediction.nc",
    log:
        RUN + "/logs/predictions/{name}/prediction.log",
    wildcard_constraints:
        name=among(PREDICTIONS),
    params:
        **stage(
            "prediction.predicting.make_prediction",
            lambda w: PREDICTIONS[w.name].part(PredictionSettings),
            seed=SETTINGS.seed,
        ),
    resources:
        **sized(needs.Need(6 * needs.PROCESS, 0)),
    shell:
        STAGE


rule export_prediction:
    input:
        rules.predict.output,
    output:
        PREDICTION + "/prediction.csv",
    log:
        RUN + "/logs/predictions/{name}/summary.log",
    wildcard_constraints:
        name=among(PREDICTIONS),
    params:
        code=[code_hash(f"pecvel.prediction.{part}") for part in ("export", "summary")],
    resources:
        **sized(),
    shell:
        "pecvel export-prediction {input:q} {output:q}" + LOGGED


rule draw_prediction:
    input:
        rules.predict.output,
    output:
        multiext(PREDICTION + "/{view}", ".pdf", ".png"),
    log:
        RUN + "/logs/predictions/{name}/draw_{view}.log",
    wildcard_constraints:
        name=among(PREDICTIONS),
        view=one_of(PREDICTION_VIEWS),
    params:
        **drawing("prediction.figures.{view}"),
    resources:
        **sized(),
    shell:
        DRAW
