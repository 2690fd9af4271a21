"""The settings of real catalogues."""

from typing import Self

from pydantic import field_validator, model_validator

from pecvel.catalogs.reading.settings import ReadSettings
from pecvel.config.growth import SurveyFiles
from pecvel.core.settings import Model, plain_names
from pecvel.fields.wiener.estimators import having
from pecvel.reconstruct.settings import NEEDS_DISTANCES, MapSettings, needing_distances
from pecvel.stages.replica import Settings as ReplicaSettings


class Catalog(MapSettings, ReadSettings, SurveyFiles):
    """A table, or several, or a redshift survey, or both; and how to reconstruct them."""

    distances: list[ReadSettings] | None = None
    """Several tables in place of `path`, each with its own columns; [] maps a survey alone."""
    mocks: bool = True
    """Whether mocks that copy its selection and errors join the scoreboard."""
    density_grid: str | None = None
    """A file with the n(r) of the modified estimator."""

    def tables(self) -> list[ReadSettings]:
        """How each table of distances is read."""
        return [self.part(ReadSettings)] if self.distances is None else self.distances

    @model_validator(mode="after")
    def _uses_its_grid(self) -> Self:
        if self.density_grid and self.estimator not in (takers := having("takes_density")):
            raise ValueError(
                f"density_grid is the n(r) of the estimator {' or '.join(takers)} alone"
            )
        if self.density_grid and self.redshift_survey:
            raise ValueError("a redshift_survey gives the density itself; leave out density_grid")
        return self

    @model_validator(mode="after")
    def _has_its_data(self) -> Self:
        given = self.model_dump(exclude_defaults=True)
        for key in ReadSettings.among(given) if self.distances is not None else ():
            raise ValueError(f"{key} belongs to each entry of distances; move it there")
        if self.distances == [] and not self.redshift_survey:
            raise ValueError("a map needs distances, a redshift_survey, or both")
        for key in needing_distances(given) if self.distances == [] else ():
            raise ValueError(f"{key} {NEEDS_DISTANCES}; leave it out")
        return self


class CatalogsConfig(Model):
    """Real catalogues."""

    catalogs: dict[str, Catalog] = {}  # noqa: RUF012
    """Real catalogues by name, for the target `catalogs`; config/cf4.yaml is an example."""
    cf4_url: str | None = None
    """The folder on a server that holds Cosmicflows-4; null is that of CDS."""
    replica: ReplicaSettings = ReplicaSettings()

    _catalog_names = field_validator("catalogs")(plain_names)
