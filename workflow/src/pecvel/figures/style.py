"""The look that all figures share."""

from typing import NamedTuple

import xarray as xr

PAGE_WIDTH, COLUMN_WIDTH = 7.1, 3.5
"""Inches, for a two-column journal."""

BLUE, ORANGE, GREEN, RED = "#0072B2", "#E69F00", "#009E73", "#C8322B"
PURPLE, NAVY, GREY = "#8E5EA2", "#14284B", "#666666"

MPC = r"[$h^{-1}\,\mathrm{Mpc}$]"
MPC_UNIT = r"\,h^{-1}\,\mathrm{Mpc}"
KMS = r"[$\mathrm{km\,s^{-1}}$]"
GRADIENT = r"$\partial V_z/\partial z\ \ [H_0]$"

RC = {
    "font.family": "STIXGeneral",
    "mathtext.fontset": "stix",
    "font.size": 9.5,
    "axes.titlesize": 9.5,
    "legend.fontsize": 8.5,
    "legend.frameon": False,
    "lines.linewidth": 1.3,
    "xtick.direction": "in",
    "ytick.direction": "in",
    "xtick.top": True,
    "ytick.right": True,
    "xtick.minor.visible": True,
    "ytick.minor.visible": True,
    "figure.constrained_layout.use": True,
    "savefig.dpi": 200,
    "pdf.fonttype": 42,
}


class Look(NamedTuple):
    """How one velocity field is named and drawn."""

    label: str
    colour: str
    line: str = "-"


FIELDS = {
    "true": Look(r"$V(r)$, true", BLUE),
    "observed_distance": Look(r"$V^{\mathrm{obs}}(d)$", ORANGE),
    "redshift": Look(r"$V^{\mathrm{obs}}(s)$", RED),
    "wiener": Look(r"Wiener on $s-\bar{r}(d)$", GREEN),
    "wiener_coupled": Look("Wiener, coupled", PURPLE, "--"),
    "wiener_as_printed": Look("Wiener, as printed", GREY, ":"),
}


def extent(data: xr.Dataset) -> tuple[float, float, float, float]:
    """The edges of an image whose pixels are centred on the coordinates `x` and `y`."""
    x, y = data["x"].values, data["y"].values
    half = (x[1] - x[0]) / 2
    return x[0] - half, x[-1] + half, y[0] - half, y[-1] + half


def observer_note(data: xr.Dataset) -> str:
    """The distance error and smoothing of a distant observer's figure."""
    return (
        rf"distance errors $\sigma_d={data.attrs['distance_error']:g}{MPC_UNIT}$, "
        rf"Gaussian smoothing ${data.attrs['smoothing']:g}{MPC_UNIT}$"
    )
