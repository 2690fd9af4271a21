"""The settings of real catalogues."""

import re

from pydantic import field_validator

from pecvel.settings import Model
from pecvel.stages.read_catalog import Settings as SourceSettings
from pecvel.stages.reconstruct import Settings as MapSettings
from pecvel.stages.replica import Settings as ReplicaSettings


class Catalog(MapSettings, SourceSettings):
    """A table, and how to reconstruct it."""

    mocks: bool = True
    """Whether mocks that copy its selection and errors join the scoreboard."""

    def part(self, model: type[Model]) -> Model:
        """The settings of one stage."""
        return model.parse(self.model_dump(include=set(model.model_fields)))


class CatalogsConfig(Model):
    """Real catalogues."""

    catalogs: dict[str, Catalog] = {}  # noqa: RUF012
    """Real catalogues by name, for the target `catalogs`; config/cf4.yaml is an example."""
    cf4_url: str | None = None
    """The folder on a server that holds Cosmicflows-4; null is that of CDS."""
    replica: ReplicaSettings = ReplicaSettings()

    @field_validator("catalogs")
    @classmethod
    def _are_folder_names(cls, catalogs: dict[str, Catalog]) -> dict[str, Catalog]:
        for name in catalogs:
            if not re.fullmatch(r"\w[\w.+-]{0,99}", name):
                raise ValueError(f"the name {name!r} may hold only letters, digits and _ . + -")
        return catalogs
