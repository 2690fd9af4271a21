"""Limits that follow from the size of a simulation. Light to import: no MPI, no Numba."""

import math

from pecvel.errors import InputError

PLANES_PER_RANK = 4
"""A slab must be thick enough to supply all of a neighbour's ghost planes."""
VALIDATION_MESH = 512
"""A snapshot is validated on its particle lattice, up to this size: one process holds the mesh."""


def most_ranks(size: int) -> int:
    """The most ranks that can share `size` particles or cells a side."""
    return max(size // PLANES_PER_RANK, 1)


def cluster_ranks(particles: int) -> int:
    """The ranks to ask of a scheduler: one for each 256³ particles, which need about 1 GB."""
    return min(math.ceil((particles / 256) ** 3), most_ranks(particles))


def check_ranks(ranks: int, size: int) -> None:
    """Refuse more ranks than `most_ranks`."""
    if ranks > most_ranks(size):
        raise InputError(
            f"{ranks} ranks are too many for {size} particles a side, as each needs "
            f"{PLANES_PER_RANK} planes; use at most {most_ranks(size)}"
        )


def id_bytes(particles: int) -> int:
    """The width of an unsigned integer that can number `particles`³."""
    return 4 if particles**3 < 2**32 else 8


def check_wavenumbers(low: float, high: float, particles: int, box: float) -> None:
    """Refuse a linear power, known from `low` to `high` [h/Mpc], that misses lattice modes."""
    fundamental = 2 * math.pi / box
    corner = fundamental * particles / 2 * math.sqrt(3)
    if fundamental < low or corner > high:
        raise InputError(
            f"{particles}³ particles in {box:g} Mpc/h need the linear power from k = "
            f"{fundamental:.3g} to {corner:.3g} h/Mpc, but it covers {low:.3g} to {high:.3g}; "
            "give a wider power table, or change the box or the particles"
        )
