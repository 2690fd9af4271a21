"""The settings that name a user's own simulation. Light to import."""

from typing import Self

from pydantic import Field, model_validator

from pecvel.catalogs.reading.settings import TableOptions

_OF_A_TABLE = {"box", "length_unit", "velocity_unit", "mass_unit", *TableOptions.model_fields}


class OwnSimulation(TableOptions):
    """Your own snapshot or table of halos, to make the mocks from; see docs/halos.md."""

    snapshot: str | None = Field(default=None, min_length=1)
    """A snapshot: NetCDF in our layout, or Gadget's or AREPO's HDF5. No other key is needed."""
    halo_table: str | None = Field(default=None, min_length=1)
    """A table of halos, with the columns x, y, z, vx, vy, vz and mass."""
    box: float | None = Field(default=None, gt=0)
    """Side of the table's periodic box [Mpc/h]."""
    length_unit: str | None = None
    """Unit of the table's comoving positions, such as kpc/h, if its header does not give it."""
    velocity_unit: str | None = None
    """Unit of its peculiar velocities, such as km/s, likewise."""
    mass_unit: str | None = None
    """Unit of its masses, such as 1e10 Msun/h or log10(Msun), likewise."""

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if self.snapshot and self.halo_table:
            raise ValueError("give either snapshot or halo_table, not both")
        for key in sorted(_OF_A_TABLE & self.model_dump(exclude_defaults=True).keys()):
            if not self.halo_table:
                raise ValueError(f"{key} describes a halo_table, but there is none; leave it out")
        return self
