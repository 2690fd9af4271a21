"""What a job needs of memory and disk, and the refusal of one that will not fit."""

import shutil
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from pecvel.core.machine import available_memory
from pecvel.errors import InputError
from pecvel.simulation.limits import id_bytes

PROCESS = 300 * 10**6
"""Bytes of an interpreter with our libraries loaded."""


class Need(NamedTuple):
    """Bytes of memory, summed over ranks, and of disk."""

    memory: float
    disk: float


def simulation_need(particles: int, mesh_factor: int, ranks: int) -> Need:
    """Of initial conditions or a simulation with `particles` a side."""
    table = (24 + id_bytes(particles)) * particles**3
    padded = mesh_factor * particles + 5
    mesh = 4 * padded**2 * (padded + 5 * ranks)
    # A tenth more for particles in transit and for slabs that have gained some.
    return Need(1.1 * table + mesh + ranks * PROCESS, table)


def halo_need(count: int, field: float, ranks: int) -> Need:
    """Of finding the halos among `count` particles, and keeping up to `field` of the others."""
    kept = min(field, count)
    return Need(44 * count + 8 * kept + ranks * PROCESS, 32 * kept + count)


def catalog_need(particles: int, fraction: float) -> Need:
    """Of the distant observer's catalogue of a `fraction` of the particles."""
    return Need(PROCESS, (20 + id_bytes(particles)) * particles**3 * fraction)


def mesh_need(size: int, held: int, stored: int = 0) -> Need:
    """Of a stage that holds `held` float32 meshes of `size`³ at once, and stores `stored`."""
    return Need(PROCESS + 4 * held * (size + 5) ** 3, 4 * stored * size**3)


def map_size(radius: float, cell: float) -> int:
    """Nodes along a side of the mesh of a map or a gravity grid, with its margin."""
    return round(2 * radius / cell) + 20


def map_need(radius: float, cell: float, stored: int = 8) -> Need:
    """Of a map or a gravity grid of this `radius` and `cell` [Mpc/h]."""
    return mesh_need(map_size(radius, cell), held=100, stored=stored)


def draw_need(size: int) -> Need:
    """Of drawing a constrained initial field on a mesh of `size`³."""
    return mesh_need(size, held=16, stored=1)


def basin_need(size: int, realizations: int) -> Need:
    """Of the basins of a map with `size`³ nodes."""
    return mesh_need(size, held=60 + 4 * realizations, stored=4 + realizations // 2)


def require_memory(
    needed: float, job: str, advice: str = "use fewer particles or a coarser mesh"
) -> None:
    """Refuse a `job` that needs more bytes of memory than this machine has free."""
    if needed > (free := available_memory()):
        raise InputError(
            f"{job} needs {needed / 1e9:.1f} GB of memory, but {free / 1e9:.1f} GB is available; "
            f"{advice}, or a larger machine"
        )


def require_writable(folder: Path, what: object) -> None:
    """Refuse a `folder` in which no file can be made. It need not exist yet."""
    try:
        nearest = next(p for p in (folder, *folder.absolute().parents) if p.exists())
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        raise InputError(f"cannot write {what}: {error.strerror}") from None


def require_distinct(inputs: Iterable[Path | str | None], outputs: Iterable[Path | None]) -> None:
    """Refuse `outputs` that would overwrite an input or each other, or cannot be written."""
    taken = [Path(path).resolve() for path in inputs if path]
    for path in filter(None, outputs):
        if path.resolve() in taken:
            raise InputError(f"{path} would overwrite an input or another output; rename it")
        taken.append(path.resolve())
        require_writable(taken[-1].parent, path)


def require_disk(needed: float, path: Path) -> None:
    """Refuse to write more bytes at `path` than its disk has free."""
    folder = next(p for p in (path, *path.absolute().parents) if p.is_dir())
    if needed > (free := shutil.disk_usage(folder).free):
        raise InputError(
            f"the results need {needed / 1e9:.3g} GB of disk, but {folder} has {free / 1e9:.3g} GB "
            "free; make room, write elsewhere or use fewer particles"
        )
