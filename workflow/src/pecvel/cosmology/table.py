"""A user's table of the linear power spectrum."""

import csv
from pathlib import Path

import numpy as np

from pecvel.cosmology.power import Spectrum
from pecvel.errors import InputError

LARGEST_FILE = 20 * 2**20
FEWEST_ROWS = 10
SIGMA8_TOLERANCE = 0.02
_SEPARATORS = ";\t|, "

Line = tuple[int, str]


def read_power_table(path: str | Path, sigma8: float) -> Spectrum:
    """The spectrum in a text table of k [h/Mpc] and P(k) [(Mpc/h)³] today, never rescaled.

    Its own σ8 must agree with `sigma8`, which catches other units, redshifts and columns.
    """
    try:
        spectrum = _parse(_lines(Path(path)))
        found = spectrum.sigma(8)
        if not abs(found / sigma8 - 1) <= SIGMA8_TOLERANCE:
            raise InputError(
                f"its σ8 is {found:.4g} but cosmology.sigma8 is {sigma8:g}; the columns must be "
                "k in h/Mpc and linear P(k) in (Mpc/h)³ at z = 0, and if they are, set "
                f"cosmology.sigma8 to {found:.4g}"
            )
    except OSError as error:
        raise InputError(f"power table {path}: {error.strerror}") from None
    except (InputError, csv.Error) as error:
        raise InputError(f"power table {path}: {error}") from None
    return spectrum


def _lines(path: Path) -> list[Line]:
    if path.stat().st_size > LARGEST_FILE:
        raise InputError(f"it is larger than {LARGEST_FILE // 2**20} MiB; use fewer rows")
    text = path.read_text(encoding="utf-8-sig", errors="replace").replace("−", "-")
    numbered = enumerate(map(str.strip, text.splitlines()), start=1)
    return [(number, line) for number, line in numbered if line.strip(_SEPARATORS + '"')]


def _fields(line: str, separator: str) -> list[str]:
    content = line.lstrip("# ").partition("#")[0]
    fields = next(csv.reader([content], delimiter=separator, skipinitialspace=True), [])
    return [field.strip() for field in fields if field.strip()]


def _number(field: str) -> float | None:
    try:
        return float(field.replace(",", ".").lower().replace("d", "e"))
    except ValueError:
        return None


def _first_row(lines: list[Line]) -> tuple[int, str]:
    """Where the numbers start, after any title and header, and what separates them."""
    for index, (_, line) in enumerate(lines):
        for separator in "" if line.startswith("#") else _SEPARATORS:
            fields = _fields(line, separator)
            if len(fields) > 1 and _number(fields[0]) is not None and " " not in "".join(fields):
                title = all(_number(field) is None for field in fields[1:]) and len(fields) > 2
                if not title:
                    return index, separator
    raise InputError("no rows of numbers; it must be UTF-8 text with columns k and P(k)")


def _columns(header: list[str], width: int) -> tuple[int, int]:
    """The places of k and P(k): by name if the header gives them, else as the only two."""
    initials = [name[0].lower() for name in header]
    if len(header) == width and initials.count("k") == initials.count("p") == 1:
        return initials.index("k"), initials.index("p")
    if width == 2:
        return 0, 1
    raise InputError(f"it has {width} columns; keep two, or name just one 'k' and one 'P'")


def _parse(lines: list[Line]) -> Spectrum:
    start, separator = _first_row(lines)
    width = len(_fields(lines[start][1], separator))
    above = _fields(lines[start - 1][1], separator) if start else []
    columns = _columns(above, width)
    # A damaged first row must not pass for a header.
    if len(above) <= width and any((_number(field) or 0) % 1 for field in above):
        start -= 1
    power_at: dict[float, float] = {}
    for number, line in lines[start:]:
        if line.startswith("#"):
            continue
        fields = _fields(line, separator)
        k, power = (_number(fields[c]) if len(fields) == width else None for c in columns)
        if k is None or power is None:
            raise InputError(
                f"line {number} is not a row of {width} numbers, without thousands separators: "
                f"{line[:60]!r}"
            )
        if not (0 < k < np.inf and 0 < power < np.inf):
            raise InputError(
                f"line {number} has k = {k:g}, P = {power:g}; both must be positive and finite, "
                "and not logarithms"
            )
        if power_at.setdefault(k, power) != power:
            raise InputError(f"line {number} repeats k = {k:g} with another P; keep one spectrum")
    if len(power_at) < FEWEST_ROWS:
        raise InputError(f"it has {len(power_at)} rows; at least {FEWEST_ROWS} are needed")
    return Spectrum(*np.array(sorted(power_at.items())).T)
