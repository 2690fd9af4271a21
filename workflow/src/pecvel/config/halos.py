"""The settings of the halo finder, and of the box from which mocks are made."""

from functools import cached_property
from typing import NamedTuple

from pecvel.config.simulation import SimulationConfig
from pecvel.mocks.halos.settings import HaloSettings
from pecvel.mocks.own.settings import OwnSimulation


class MockBox(NamedTuple):
    """The `box` [Mpc/h] from which mocks are made, and the user's `files` that hold it."""

    box: float
    side: int | None
    """The cube root of the number of particles; a table of halos has none."""
    files: tuple[str, ...] = ()


class HalosConfig(SimulationConfig):
    """Halos, in our simulation or the user's."""

    halos: HaloSettings = HaloSettings()
    own_simulation: OwnSimulation = OwnSimulation()

    @cached_property
    def mock_box(self) -> MockBox:
        """The user's own simulation, of which only the header is read, or else ours."""
        own, omega_m = self.own_simulation, self.cosmology.omega_m
        if own.snapshot:
            from pecvel.mocks.own.snapshots import own_particles, snapshot_files

            with own_particles(own, omega_m) as snapshot:
                side = round(len(snapshot["position"]) ** (1 / 3))
                files = tuple(map(str, snapshot_files(own.snapshot)))
                return MockBox(float(snapshot.attrs["box"]), side, files)
        if own.halo_table:
            from pecvel.mocks.own.halo_table import table_box

            return MockBox(table_box(own, omega_m), None, (own.halo_table,))
        return MockBox(self.initial_conditions.box, self.initial_conditions.particles)
