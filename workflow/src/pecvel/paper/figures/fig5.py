"""Figure 5: the distribution of ∂V_z/∂z in every field, with measured and printed widths.

Each ratio is a field's width over that of the true field.
"""

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pecvel.core.style import GREY, PAGE_WIDTH
from pecvel.paper.figures.style import FIELDS, GRADIENT, observer_note

_COLUMNS = (0.53, 0.70, 0.85, 0.95)
_ROW_HEIGHT = 0.1


def draw(data: xr.Dataset) -> Figure:
    """The densities, beside a key that tabulates their widths."""
    figure = Figure(figsize=(PAGE_WIDTH, 3.2))
    widths = (0.75 if "seed" in data.sizes else 1.0, 1)
    axes, key = figure.subplots(1, 2, width_ratios=widths, gridspec_kw={"wspace": 0.05})
    for name, look in FIELDS.items():
        axes.plot(data["gradient"], data["pdf"].sel(field=name), look.line, color=look.colour)
    reach = 3.4 * float(data["sigma"].max())
    axes.set(xlabel=GRADIENT, ylabel="probability density", xlim=(-reach, reach), ylim=(0, None))
    _tabulate(key, data)
    figure.suptitle(observer_note(data), fontsize="medium")
    return figure


def _tabulate(axes: Axes, data: xr.Dataset) -> None:
    axes.set(xlim=(0, 1), ylim=(0, 1))
    axes.set_axis_off()
    for title, columns in (("this run", _COLUMNS[:2]), ("paper", _COLUMNS[2:])):
        axes.text(float(np.mean(columns)), 0.93, title, ha="center", va="center")
    _row(axes, 0.84, [r"$\sigma$", "ratio"] * 2)
    axes.axhline(0.78, color="black", linewidth=0.6)
    printed_truth = float(data["printed_sigma"].sel(field="true"))
    for index, (name, look) in enumerate(FIELDS.items()):
        field, y = data.sel(field=name), 0.71 - _ROW_HEIGHT * index
        axes.plot([0, 0.075], [y, y], look.line, color=look.colour)
        axes.text(0.095, y, look.label, va="center")
        printed = float(field["printed_sigma"])
        paper = ["–"] * 2 if np.isnan(printed) else [printed, f"{printed / printed_truth:.2f}"]
        _row(axes, y, [_cell(field, "sigma", 4), _cell(field, "ratio", 2), *paper])
    axes.axhline(0.14, color="black", linewidth=0.6)
    relative = float((data["sigma_error"] / data["sigma"]).max())
    note = (
        f"Jackknife errors: up to {relative:.1%} in $\\sigma$, and\n"
        f"{float(data['ratio_error'].max()):.3f} in its ratio to that of $V(r)$."
    )
    if "seed" in data.sizes:
        note = f"Means of {data.sizes['seed']} seeds. In brackets: the error of the last digits."
    axes.text(0, 0.11, note, va="top", color=GREY, fontsize="small")


def _cell(field: xr.Dataset, key: str, decimals: int) -> str:
    """A measure; for an ensemble, with the error of its last digits in brackets."""
    value, error = float(field[key]), float(field[f"{key}_error"])
    if "seed" not in field.sizes or not error:
        return f"{value:.{decimals}f}"
    decimals = max(decimals, -int(np.floor(np.log10(error))))
    return f"{value:.{decimals}f}({error * 10**decimals:.0f})"


def _row(axes: Axes, y: float, cells: list) -> None:
    for x, cell in zip(_COLUMNS, cells, strict=True):
        axes.text(x, y, str(cell), ha="center", va="center")
