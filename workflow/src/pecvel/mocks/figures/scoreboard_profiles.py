"""The main filters' scores on one survey, against distance and smoothing."""

import xarray as xr
from matplotlib.figure import Figure

from pecvel.core.style import BLUE, GREEN, GREY, KMS, MPC, NAVY, ORANGE, PAGE_WIDTH, PURPLE, RED
from pecvel.mocks.figures.contenders import PRIVILEGE, label

_SHOWN = {
    "coupled": (PURPLE, "-"),
    "hybrid": (RED, "-"),
    "mean-distance": (ORANGE, "-"),
    "modified": (GREEN, "-"),
    "first-order-coupled": (NAVY, ":"),
    "true": (BLUE, "--"),
}
# Each panel's variable, its axis, its label and its ideal value.
_PANELS = [
    ("rms_error_profile", "distance", f"rms error {KMS}", 0),
    ("slope_profile", "distance", "slope of truth on estimate", 1),
    ("mean_error_profile", "distance", f"mean error {KMS}", 0),
    ("rms_error_smoothed", "smoothing", f"rms error {KMS}", 0),
    ("bulk_flow_error", "radius", f"error of the bulk flow {KMS}", 0),
    ("coverage_profile", "distance", "coverage of 68% intervals", 0.6827),
]


def draw(data: xr.Dataset) -> Figure:
    """Six panels; bands are standard errors from the scatter between observers."""
    figure = Figure(figsize=(PAGE_WIDTH, 5.2))
    panels, headline = figure.subplots(2, 3).ravel(), data.sel(smoothing=data.attrs["smoothing"])
    for axes, (key, axis, title, ideal) in zip(panels, _PANELS, strict=True):
        for name, (colour, line) in _SHOWN.items():
            one = (data if axis == "smoothing" else headline).sel(estimator=name)
            value, error = one[key], one[f"{key}_uncertainty"]
            axes.plot(one[axis], value, line, color=colour, label=label(data, name))
            axes.fill_between(
                one[axis], value - error, value + error, color=colour, alpha=0.13, lw=0
            )
        axes.axhline(ideal, color="black", lw=0.6)
        axes.set(xlabel=f"{axis} {MPC}", ylabel=title)
    truth = headline["truth_rms_profile"].isel(estimator=0)
    panels[0].plot(data["distance"], truth, "-.", color=GREY, label="rms of the truth")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    figure.suptitle(
        f"survey {data['survey'].item()}, {data.attrs['observers']} observers, smoothing "
        rf"{data.attrs['smoothing']:g} $h^{{-1}}$ Mpc; {PRIVILEGE}",
        fontsize="medium",
    )
    return figure
