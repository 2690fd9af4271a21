"""The scoreboard on the real sky as a page."""

import numpy as np
import xarray as xr

from pecvel.core.markdown import paragraphs, table

_TITLES = {"none": "Each field as it is", "free": "With a fitted dipole added to each field"}
_HEADER = ("field", "made from", "gain", "behind the first", "best amplitude", "σ_v [km/s]")


def page(board: xr.Dataset) -> str:
    """A table of the fields as they are and one with a fitted dipole, the best field first."""
    attrs = board.attrs
    method = (
        f"{attrs['objects']:,} objects between {attrs['cz_min']:,.0f} and {attrs['cz_max']:,.0f} "
        "km/s judge each field. The gain is 2 ln L over no flow, with the field's amplitude held "
        "at 1, and with the zero points, their drift and the noise fitted. Its error is from a "
        f"jackknife over {attrs['patches']} patches of the sky. Fields are averaged along each "
        "line of sight, except in the last column; a column of velocities is used as it is."
    )
    blocks = ["# Scoreboard on the real sky", method]
    for dipole, title in _TITLES.items():
        blocks += [f"## {title}", _ranking(board.sel(dipole=dipole))]
    notes = [note for name in board["field"].values if (note := _note(board.sel(field=name)))]
    return paragraphs(*blocks, *["## What each field saw", "\n".join(notes)] * bool(notes))


def _cell(scores: xr.Dataset, name: str, digits: int = 0) -> str:
    value, error = float(scores[name]), float(scores[f"{name}_error"])
    return f"{value:z.{digits}f} ± {error:.{digits}f}" if error > 0 else "–"


def _ranking(board: xr.Dataset) -> str:
    main, plain = board.sel(reading="line of sight"), board.sel(reading="redshift")
    names, rows = main["field"].values[np.argsort(-main["gain"].values)], []
    for name in names:
        one = main.sel(field=name)
        cells = _cell(one, "gain"), _cell(one, "behind"), _cell(one, "amplitude", 2)
        last = _cell(one, "sigma_v"), _cell(plain.sel(field=name), "gain")
        rows.append([f"`{name}`", one["kind"].item(), *cells, *last])
    return table([*_HEADER, "gain if read at the redshift"], rows)


def _note(one: xr.Dataset) -> str:
    name = f"- `{one['field'].item()}`"
    if one["matched"] > 0:
        how = "all at once" if one["folds"] == 1 else f"in {float(one['folds']):.0f} folds"
        return (
            f"{name} may hold the distances of {float(one['matched']):.0%} of these objects. They "
            f"were left out {how}, so it predicted with {float(one['kept']):.0%} of its distances."
        )
    if one["covered"].notnull():
        return (
            f"{name} covers {float(one['covered']):.1%} of these objects. Nothing can be left out "
            "of it, so its gain is too high if it was made from their distances."
        )
    return ""
