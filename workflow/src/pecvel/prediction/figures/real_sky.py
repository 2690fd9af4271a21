"""The scoreboard on the real sky."""

import numpy as np
import xarray as xr
from matplotlib.figure import Figure

from pecvel.core.style import BLUE, KMS, ORANGE, PAGE_WIDTH

_PANELS = {
    "gain": r"gain in $2\ln L$",
    "behind": "behind the first",
    "amplitude": "best amplitude",
    "sigma_v": rf"$\sigma_v$ {KMS}",
}
_SERIES = {
    "none": ("as it is", BLUE, "o", -0.15),
    "free": ("with a fitted dipole", ORANGE, "s", 0.15),
}


def draw(data: xr.Dataset) -> Figure:
    """One row for each field, the best first."""
    data = data.sel(reading="line of sight")
    data = data.isel(field=np.argsort(-data["gain"].sel(dipole="none").values))
    rows = np.arange(data.sizes["field"])
    figure = Figure(figsize=(PAGE_WIDTH, 0.33 * len(rows) + 1.2))
    panels = figure.subplots(1, len(_PANELS), sharey=True)
    for axes, (name, title) in zip(panels, _PANELS.items(), strict=True):
        for dipole, (label, colour, marker, shift) in _SERIES.items():
            value, error = (data[key].sel(dipole=dipole) for key in (name, f"{name}_error"))
            value = value.where((data["kind"] != "baseline") | (dipole == "none"))
            look: dict = {"fmt": marker, "color": colour, "ms": 3.2, "lw": 0.9, "label": label}
            axes.errorbar(value, rows + shift, xerr=error, **look)
        for row in rows[::2]:
            axes.axhspan(row - 0.5, row + 0.5, color="0.94", zorder=0)
        axes.set_xlabel(title)
        axes.tick_params(axis="y", which="both", length=0)
    for axes, level in zip(panels, (0, 0, 1), strict=False):
        axes.axvline(level, color="black", lw=0.6)
    panels[0].set_yticks(rows, data["field"].values, parse_math=False)
    panels[0].set_ylim(len(rows) - 0.5, -0.5)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    figure.suptitle(
        rf"{data.attrs['objects']:,} objects at ${data.attrs['cz_min']:.0f}<cz<"
        rf"{data.attrs['cz_max']:.0f}$ {KMS[1:-1]}",
        fontsize="medium",
    )
    return figure
