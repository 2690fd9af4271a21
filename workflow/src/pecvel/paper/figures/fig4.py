"""Figure 4: the same slice of ∂V_z/∂z in every field."""

import xarray as xr
from matplotlib.figure import Figure

from pecvel.core.style import MPC, PAGE_WIDTH, extent
from pecvel.paper.figures.style import FIELDS, GRADIENT, observer_note

# The paper's four panels are the left two columns.
_PANELS = [
    ["true", "observed_distance", "wiener_as_printed"],
    ["wiener", "redshift", "wiener_coupled"],
]


def draw(data: xr.Dataset) -> Figure:
    """Six heat maps on one colour scale."""
    figure = Figure(figsize=(PAGE_WIDTH, 4.75))
    panels = figure.subplot_mosaic(_PANELS, sharex=True, sharey=True)  # type: ignore[arg-type]
    limit = 3.5 * float(data["gradient"].sel(field="true").std())
    for name, axes in panels.items():
        image = axes.imshow(
            data["gradient"].sel(field=name).T,
            origin="lower",
            extent=extent(data),
            cmap="RdBu_r",
            vmin=-limit,
            vmax=limit,
        )
        axes.set(title=FIELDS[name].label, xlabel=f"$x$ {MPC}", ylabel=f"$y$ {MPC}")
        axes.label_outer()
    figure.colorbar(image, ax=list(panels.values()), label=GRADIENT, extend="both", aspect=32)
    figure.suptitle(observer_note(data), fontsize="medium")
    return figure
