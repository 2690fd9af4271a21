"""One mock survey's radial velocity by every placement and filter, beside the truth."""

import math

import xarray as xr
from matplotlib.figure import Figure

from pecvel.core.style import KMS, MPC, PAGE_WIDTH, extent
from pecvel.mocks.figures.contenders import PRIVILEGE, label

_COLUMNS = 5


def draw(data: xr.Dataset) -> Figure:
    """The plane through the observer, on one colour scale."""
    names = data["estimator"].values
    rows = math.ceil((len(names) + 1) / _COLUMNS)
    figure = Figure(figsize=(PAGE_WIDTH, 1.27 * rows + 0.8))
    panels = figure.subplots(rows, _COLUMNS, sharex=True, sharey=True).ravel()
    images = {"truth": data["true_image"]}
    images |= {label(data, name): data["image"].sel(estimator=name) for name in names}
    limit = 3 * float(data["true_image"].std())
    for axes, (title, image) in zip(panels, images.items(), strict=False):
        shown = axes.imshow(
            image.T, "RdBu_r", origin="lower", extent=extent(data), vmin=-limit, vmax=limit
        )
        axes.set_title(title, fontsize="small", pad=3)
        axes.tick_params(labelsize="small")
        axes.minorticks_off()
    for axes, error in zip(panels[1:], data["rms_error"].values, strict=False):
        axes.text(0.02, 0.02, f"{error:.0f}", transform=axes.transAxes, fontsize="x-small")
    for spare in panels[len(images) :]:
        spare.set_axis_off()
    figure.colorbar(
        shown, ax=panels, label=f"radial velocity {KMS}", extend="both", aspect=45, pad=0.015
    )
    figure.supxlabel(f"$x$ {MPC}", fontsize="medium")
    figure.supylabel(f"$y$ {MPC}", fontsize="medium")
    figure.suptitle(
        f"{int(data['galaxies']):,} galaxies; Gaussian smoothing {data.attrs['smoothing']:g} "
        rf"$h^{{-1}}$ Mpc; {PRIVILEGE}"
        f"\nCorners: rms error {KMS} over ${data.attrs['near']:g}<r<{data.attrs['far']:g}$",
        fontsize="medium",
    )
    return figure
