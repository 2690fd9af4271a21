"""A fitted Tully-Fisher relation or Fundamental Plane, with its galaxies and their residuals."""

import numpy as np
import xarray as xr
from matplotlib.figure import Figure

from pecvel.core.markdown import plus_minus
from pecvel.core.style import COLUMN_WIDTH, RED, binned, cloud, zero_line

_NAMES = {"tully-fisher": "Tully-Fisher relation", "plane": "Fundamental Plane"}


def draw(data: xr.Dataset) -> Figure:
    """Where the sample is cut, the galaxies that remain lie to one side of the true relation."""
    x, y, fit = (data[f"point_{name}"].values for name in ("x", "y", "fit"))
    bad = data.get("point_outlier", 0 * data["point_x"]).values > 0.5
    figure = Figure(figsize=(1.4 * COLUMN_WIDTH, 5))
    top, bottom = figure.subplots(2, sharex=True, height_ratios=(2, 1))
    for axes, values in ((top, y), (bottom, y - fit)):
        cloud(axes, x[~bad], values[~bad], label=f"{np.sum(~bad):,} galaxies")
        if bad.any():
            cloud(axes, x[bad], values[bad], color=RED, s=3, label=f"{bad.sum():,} outliers")
    top.plot(np.sort(x), fit[np.argsort(x)], color="black", linewidth=0.9, label="fit")
    weight = data.get("point_weight", xr.ones_like(data["point_x"])).values
    binned(bottom, x[~bad], (y - fit)[~bad], weight[~bad])
    zero_line(bottom)
    # Wild values would squeeze the relation into a corner.
    reach = 5 * np.std((y - fit)[~bad])
    low, high = np.quantile(x[~bad], [0.001, 0.999])
    inside, margin = fit[(low <= x) & (x <= high)], 0.08 * (high - low)
    top.set(ylabel=_label(data["point_y"]), ylim=(inside.min() - reach, inside.max() + reach))
    bottom.set(xlabel=_label(data["point_x"]), xlim=(low - margin, high + margin))
    bottom.set(ylabel=f"residual [{data['point_y'].attrs['units']}]", ylim=(-reach, reach))
    note = "blue: weighted means" if np.ptp(weight) else "blue: means"
    note += " without outliers" * bool(bad.any())
    if data.attrs.get("relation") != "inverse":
        note += "; the sample's cuts shift them, and the fit allows for that"
    bottom.set_title(note, size="small")
    rising = inside[np.argmax(x[(low <= x) & (x <= high)])] > inside.mean()
    top.legend(loc="upper left" if rising else "upper right", markerscale=2)
    top.set_title(_title(data))
    return figure


def _label(variable: xr.DataArray) -> str:
    return f"{variable.attrs['long_name']} [{variable.attrs['units']}]"


def _title(data: xr.Dataset) -> str:
    if "form" in data.dims:
        data, name = data.sel(form="forward"), "forward Fundamental Plane"
    else:
        name = f"{data.attrs['relation']} {_NAMES[data.attrs['indicator']]}"
    shown = (key for key in ("a", "b", "slope", "scatter") if key in data)
    name += (
        f", with its slope at {float(data['pivot']):g}".replace("-", "−")
        if "curvature" in data
        else ""
    )
    values = (f"{k} {plus_minus(float(data[k]), float(data[f'{k}_error']))}" for k in shown)
    return f"{name}\n{', '.join(values).replace('-', '−')}"
