"""`pecvel halos`."""

from pathlib import Path
from typing import Any

import click

from pecvel import resources
from pecvel.cli.options import EXISTING, FILE, Options, check_outputs, options
from pecvel.cli.ranks import on_ranks
from pecvel.core.machine import usable_cores
from pecvel.mocks.halos.settings import HaloSettings
from pecvel.simulation import launch
from pecvel.simulation.limits import check_ranks, most_ranks


@click.command()
@click.argument("snapshot", type=EXISTING)
@click.option("--out", type=FILE, required=True, help="The halos to write, as NetCDF.")
@click.option("--ranks", type=click.IntRange(1), help="MPI ranks; by default, one a physical core.")
@options(HaloSettings, "given")
def halos(snapshot: Path, out: Path, ranks: int | None, given: Options) -> None:
    """Find the friends-of-friends halos of a SNAPSHOT: NetCDF, or Gadget's or AREPO's HDF5."""
    from pecvel.mocks.own.snapshots import open_snapshot, snapshot_files

    settings = HaloSettings.parse(given)

    def compute(comm: Any) -> Any:
        from pecvel.mocks.halos.finder import make_halos

        return make_halos(settings, open_snapshot(snapshot), comm=comm)

    with open_snapshot(snapshot) as particles:
        count, box = len(particles["position"]), float(particles.attrs["box"])
    check_outputs(snapshot_files(snapshot), [out])
    if not launch.is_rank():
        side = round(count ** (1 / 3))
        ranks = ranks or min(usable_cores(), most_ranks(side))
        check_ranks(ranks, side)
        need = resources.halo_need(count, settings.field_density * box**3, ranks)
        resources.require_memory(need.memory, f"finding the halos of {count:,} particles")
        resources.require_disk(need.disk, out)
    on_ranks(ranks, None, out, compute)


COMMANDS = [halos]
