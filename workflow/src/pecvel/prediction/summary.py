"""A prediction in a few lines, for the terminal."""

import json

import numpy as np
import xarray as xr

from pecvel.fields.scatter.verdict import printable
from pecvel.prediction.targets import TARGET

_LISTED = 5
"""The most targets that are each given a line."""


def _targets(data: xr.Dataset) -> list[str]:
    notes, counts = np.unique(data["note"].values, return_counts=True)
    lost = "; ".join(f"{note}: {n:,}" for note, n in zip(notes, counts, strict=True) if note)
    read = json.loads(data.attrs["columns"])
    columns = ", ".join(f"{role.partition(':')[0]} = {printable(read[role])}" for role in read)
    scale = f", with H0 = {data.attrs['hubble']:.2f}" if "hubble" in data.attrs else ""
    return [
        f"targets   {int(data['velocity'].count()):,} of {data.sizes[TARGET]:,} predicted from "
        f"their {data.attrs['given']}s{scale}" + f"; {lost}" * bool(lost),
        f"columns   {columns}",
        f"left out  {data.attrs['objects_left_out']:,} of the map's {data.attrs['map_objects']:,} "
        f"distances, which matched {int(data['matched'].sum()):,} targets",
    ]


def _row(target: xr.Dataset) -> str:
    z = "z_cmb" if "z_cmb_err" in target else "z_cosmo"
    parts = (("velocity", 0, " km/s"), (z, 6, ""), ("distance", 2, " Mpc/h"))
    return "  ".join(
        f"{name} {float(target[name]):.{digits}f} ± {float(target[f'{name}_err']):.{digits}f}{unit}"
        for name, digits, unit in parts
    )


def summary(data: xr.Dataset) -> str:
    """What was read and left out, the groups, and the velocities."""
    lines = _targets(data)
    if "group_probability" in data:
        lines.append(
            f"groups    {int((data['group_probability'] > 0.5).sum()):,} are probably in one; "
            f"{int(data['group_redshift'].sum()):,} came with a group's redshift"
        )
    if data.sizes[TARGET] <= _LISTED:
        rows = range(data.sizes[TARGET])
        return "\n".join(lines + [f"row {i + 1}     {_row(data.isel({TARGET: i}))}" for i in rows])
    rms, error = np.sqrt(np.nanmean(data["velocity"] ** 2)), np.nanmedian(data["velocity_err"])
    return "\n".join([*lines, f"velocity  {rms:.0f} km/s rms, with a median error of {error:.0f}"])
