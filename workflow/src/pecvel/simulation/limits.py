"""Limits that follow from the size of a simulation. Light to import: no MPI, no Numba."""

from pecvel.errors import InputError

PLANES_PER_RANK = 4
"""A slab must be thick enough to supply all of a neighbour's ghost planes."""


def most_ranks(size: int) -> int:
    """The most ranks that can share `size` particles or cells a side."""
    return max(size // PLANES_PER_RANK, 1)


def check_ranks(ranks: int, size: int) -> None:
    """Refuse more ranks than `most_ranks`."""
    if ranks > most_ranks(size):
        raise InputError(
            f"{ranks} ranks are too many for {size} particles a side, as each needs "
            f"{PLANES_PER_RANK} planes; use at most {most_ranks(size)}"
        )


def id_type(count: int) -> str:
    """The narrowest NumPy type that can number `count` particles."""
    return "uint32" if count < 2**32 else "uint64"
