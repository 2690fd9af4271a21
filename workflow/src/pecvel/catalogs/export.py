"""A catalogue as CSV."""

import csv
import os
import re
import unicodedata
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import xarray as xr

from pecvel.catalogs.reading.catalog import DECLARED
from pecvel.catalogs.reading.roles import LABEL_ROLES, OBSERVABLES
from pecvel.catalogs.schema import column, heliocentric_stretch
from pecvel.core.storage import CHUNK_ROWS, atomic
from pecvel.core.tables.cells import ESCAPE, MISSING
from pecvel.indicators.lognormal import LN_PER_MAG, modulus_from_distance

_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
#: What a spreadsheet leaves alone: it starts with a letter or is a supernova's name, such as
#: 2011fe or 03D1au, and is no date or truth value.
_INERT = re.compile(
    rf"(?!(true|false)$|{_MONTH}[a-z]*\W*\d)[^\W\d_].*(?<!\s)"
    rf"|\d\d+(?!{_MONTH}|e\d+$|[ap]m$)[a-z]\w*",
    re.IGNORECASE,
)


def _as_text(label: str) -> str:
    inert = _INERT.fullmatch(label) and label.lower() not in MISSING and not label.endswith(".0")
    inert = inert and unicodedata.is_normalized("NFKC", label)
    return label if inert or not label else ESCAPE + label


def _cells(values: np.ndarray) -> list[object]:
    if values.dtype.kind in "UO":
        return [x if isinstance(x, int) else _as_text(str(x)) for x in values]
    return values.tolist()


def published_columns(catalog: xr.Dataset) -> dict[str, np.ndarray]:
    """What an observer has of a catalogue, under the plain names: no truth, and no h."""
    found = {name: catalog[name].values for name in LABEL_ROLES if name in catalog}
    found |= {name: column(catalog, name) for name in ("glon", "glat", "cz_cmb")}
    if "mu" in catalog:
        found |= {name: column(catalog, name) for name in ("mu", "mu_err")}
    elif "distance" in catalog and "h" in catalog.attrs:
        stretch = heliocentric_stretch(catalog) / catalog.attrs["h"]
        found["mu"] = modulus_from_distance(column(catalog, "distance") * stretch)
        found["mu_err"] = column(catalog, "sigma_ln") / LN_PER_MAG
    optional = ("group_cz_cmb", *OBSERVABLES)
    return found | {name: catalog[name].values for name in optional if name in catalog}


def write_csv(catalog: xr.Dataset, path: str | os.PathLike[str]) -> None:
    """Write what an observer has, under the plain column names and to full precision.

    That is labels, glon, glat [degrees], cz_cmb [km/s], mu, mu_err [mag] and raw observables.
    `path` is whole or untouched.
    """
    stated = [name for name in DECLARED if catalog.attrs.get(name, "inverse") != "inverse"]
    write_columns(
        published_columns(catalog), path, [f"{name}: {catalog.attrs[name]}" for name in stated]
    )


def write_columns(
    columns: Mapping[str, np.ndarray], path: str | os.PathLike[str], comments: Sequence[str] = ()
) -> None:
    """Write `columns` as CSV, under any `comments`. Text stays text in a spreadsheet."""
    with atomic(Path(path)) as partial, partial.open("w", encoding="utf-8", newline="") as file:
        file.writelines(f"# {comment}\n" for comment in comments)
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(columns)
        for start in range(0, len(columns["glon"]), CHUNK_ROWS):
            part = (_cells(values[start : start + CHUNK_ROWS]) for values in columns.values())
            writer.writerows(zip(*part, strict=True))
