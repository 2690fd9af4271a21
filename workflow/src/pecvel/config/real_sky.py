"""The settings of the scoreboard on the real sky."""

from typing import Self

from pydantic import field_validator, model_validator

from pecvel.config.catalogs import CatalogsConfig
from pecvel.config.growth import NamedTable
from pecvel.core.settings import plain_names
from pecvel.prediction.real_sky.settings import (
    FoldSettings,
    JudgeSettings,
    PublishedColumn,
    PublishedGrid,
    check_names,
)


class RealSkyJob(JudgeSettings, FoldSettings):
    """Distances, and the fields that are to predict them."""

    distances: NamedTable
    """The distance catalogue: its path, and any preset and columns."""
    maps: list[str] | None = None
    """Entries of `catalogs` whose maps are scored; all unless given."""
    stored: dict[str, str] = {}  # noqa: RUF012
    """NetCDF files by name: other maps, or grids that are laid out as a map is."""
    grids: dict[str, PublishedGrid] = {}  # noqa: RUF012
    """Published cubes by name."""
    velocities: dict[str, PublishedColumn] = {}  # noqa: RUF012
    """Published columns of velocities by name."""


class RealSkyConfig(CatalogsConfig):
    """Real catalogues, and the scoreboards of their maps."""

    real_sky: dict[str, RealSkyJob] = {}  # noqa: RUF012
    """Scoreboards by name, for the target `real_sky`; see docs/real-sky.md."""

    _board_names = field_validator("real_sky")(plain_names)

    def contenders(self, board: str) -> dict[str, list[str]]:
        """The names of the fields of a scoreboard, by the folder of their kind."""
        entry = self.real_sky[board]
        maps = [*(self.catalogs if entry.maps is None else entry.maps), *entry.stored]
        return {"maps": maps, "grids": list(entry.grids), "velocities": list(entry.velocities)}

    @model_validator(mode="after")
    def _names_each_field_once(self) -> Self:
        for board, entry in self.real_sky.items():
            for name in set(entry.maps or ()) - self.catalogs.keys():
                raise ValueError(f"real_sky.{board}.maps: catalogs has no entry {name!r}")
            try:
                check_names([name for each in self.contenders(board).values() for name in each])
            except ValueError as error:
                raise ValueError(f"real_sky.{board}: {error}") from None
        return self
