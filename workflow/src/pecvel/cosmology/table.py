"""A user's table of the linear power spectrum."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from pecvel.core.tables.cells import numbers
from pecvel.core.tables.source import Source, contents, listing, naming
from pecvel.core.tables.text import decode, delimited
from pecvel.cosmology.power import Spectrum
from pecvel.errors import InputError

LARGEST_FILE = 20 * 2**20
FEWEST_ROWS = 10
SIGMA8_TOLERANCE = 0.02
_NAMES = {"k", "k/h", "kh", "p", "pk", "plin", "power"}


def read_power_table(path: str | Path, sigma8: float) -> Spectrum:
    """The spectrum in a text table of k [h/Mpc] and P(k) [(Mpc/h)³] today, never rescaled.

    Its own σ8 must agree with `sigma8`, which catches other units, redshifts and columns.
    """
    with naming(f"power table {path}"):
        if Path(path).stat().st_size > LARGEST_FILE:
            raise InputError(f"it is larger than {LARGEST_FILE // 2**20} MiB; use fewer rows")
        spectrum = _spectrum(delimited(decode(contents(Path(path))), _NAMES, least=2))
        found = spectrum.sigma(8)
        if not abs(found / sigma8 - 1) <= SIGMA8_TOLERANCE:
            raise InputError(
                f"its σ8 is {found:.4g} but cosmology.sigma8 is {sigma8:g}; the columns must be "
                "k in h/Mpc and linear P(k) in (Mpc/h)³ at z = 0, and if they are, set "
                f"cosmology.sigma8 to {found:.4g}"
            )
    return spectrum


def _places(names: Sequence[str]) -> tuple[int, int]:
    """The places of k and P(k): by name if the header gives them, else as the only two."""
    initials = [name.lstrip("0123456789:")[:1].lower() for name in names]
    if initials.count("k") == initials.count("p") == 1:
        return initials.index("k"), initials.index("p")
    if len(names) == 2:
        return 0, 1
    raise InputError(
        f"it has {len(names)} columns; keep two, or name just one 'k' and one 'P'; {listing(names)}"
    )


def _spectrum(source: Source) -> Spectrum:
    places = _places(source.names)
    columns = source.columns(places)
    k, power = (numbers(columns[place])[0] for place in places)
    for place, values in zip(places, (k, power), strict=True):
        usable = (values > 0) & np.isfinite(values)
        columns[place].refuse(~usable, "is no k or P, which are positive, and not logarithms")
    unique, first, index = np.unique(k, return_index=True, return_inverse=True)
    columns[places[0]].refuse(power != power[first][index], "repeats k with another P; keep one")
    if len(unique) < FEWEST_ROWS:
        raise InputError(f"it has {len(unique)} rows; at least {FEWEST_ROWS} are needed")
    return Spectrum(unique, power[first])
