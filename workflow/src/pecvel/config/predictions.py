"""The settings of predictions."""

from typing import Self

from pydantic import field_validator, model_validator

from pecvel.core.settings import Model, plain_names
from pecvel.prediction.settings import PredictionSettings, TargetSettings


class PredictionJob(PredictionSettings, TargetSettings):
    """A table of targets, and the map that predicts them."""

    catalog: str | None = None
    """The entry of `catalogs` whose map is used."""
    map: str | None = None
    """Or else the file of a map."""

    @model_validator(mode="after")
    def _has_inputs(self) -> Self:
        if not self.path or bool(self.catalog) == bool(self.map):
            raise ValueError("give the path of the targets, and either a catalog or a map")
        return self


class PredictionsConfig(Model):
    """Predictions."""

    predictions: dict[str, PredictionJob] = {}  # noqa: RUF012
    """Tables of targets by name, for the target `predictions`; see docs/predict.md."""

    _prediction_names = field_validator("predictions")(plain_names)
