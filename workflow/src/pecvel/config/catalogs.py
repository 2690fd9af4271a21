"""The settings of real catalogues."""

from typing import Self

from pydantic import field_validator, model_validator

from pecvel.catalogs.reading.settings import ReadSettings
from pecvel.core.settings import Model, plain_names
from pecvel.fields.wiener.estimators import having
from pecvel.reconstruct.settings import MapSettings
from pecvel.stages.replica import Settings as ReplicaSettings


class Catalog(MapSettings, ReadSettings):
    """A table, and how to reconstruct it."""

    mocks: bool = True
    """Whether mocks that copy its selection and errors join the scoreboard."""
    density_grid: str | None = None
    """A file with the n(r) of the modified estimator."""

    @model_validator(mode="after")
    def _uses_its_grid(self) -> Self:
        if self.density_grid and self.estimator not in (takers := having("takes_density")):
            raise ValueError(
                f"density_grid is the n(r) of the estimator {' or '.join(takers)} alone"
            )
        return self


class CatalogsConfig(Model):
    """Real catalogues."""

    catalogs: dict[str, Catalog] = {}  # noqa: RUF012
    """Real catalogues by name, for the target `catalogs`; config/cf4.yaml is an example."""
    cf4_url: str | None = None
    """The folder on a server that holds Cosmicflows-4; null is that of CDS."""
    replica: ReplicaSettings = ReplicaSettings()

    _catalog_names = field_validator("catalogs")(plain_names)
