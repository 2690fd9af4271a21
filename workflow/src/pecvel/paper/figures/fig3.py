"""Figure 3: the toy catalogue's velocity estimators, binned in each coordinate."""

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pecvel.core.style import (
    BLUE,
    GREEN,
    KMS,
    MPC,
    NAVY,
    ORANGE,
    PAGE_WIDTH,
    PURPLE,
    points,
    zero_line,
)
from pecvel.paper.figures.style import toy_note

_OBS = r"V^{\mathrm{obs}}"
# Each panel's abscissa, then its curves as (coordinate, estimator, label, colour).
_PANELS = {
    "true distance $r$, or redshift $s$": [
        ("r", "true", "$V(r)$", BLUE),
        ("r", "observed", f"${_OBS}(r)$", ORANGE),
        ("s", "observed", f"${_OBS}(s)$", GREEN),
    ],
    "observed distance $d$": [
        ("d", "true", r"$\langle V\,|\,d\rangle$", BLUE),
        ("d", "observed", f"${_OBS}(d)$", ORANGE),
        ("d", "mean", r"$\bar{V}(d)$", NAVY),
        ("d", "sampled", r"$\hat{V}(d)$", PURPLE),
    ],
    r"posterior mean distance $\bar{r}$": [
        ("rbar", "true", r"$\langle V\,|\,\bar{r}\rangle$", BLUE),
        ("rbar", "observed", rf"${_OBS}(\bar{{r}})$", ORANGE),
        ("rbar", "mean", r"$\bar{V}(\bar{r})$", NAVY),
    ],
    r"sampled distance $\hat{r}$": [
        ("rhat", "true", r"$\langle V\,|\,\hat{r}\rangle$", BLUE),
        ("rhat", "observed", rf"${_OBS}(\hat{{r}})$", ORANGE),
        ("rhat", "sampled", r"$\hat{V}(\hat{r})$", NAVY),
    ],
}
_MARKERS = "os^v"
# A standard error from fewer galaxies is itself too noisy to draw.
_FEWEST = 5
# The ordinate spans the curves over this share of the distances; at the edge they dive far below.
_FRAMED = 0.75


def draw(data: xr.Dataset) -> Figure:
    """Points are bin means with standard errors, and lines their exact expectations."""
    figure = Figure(figsize=(PAGE_WIDTH, 6.0))
    panels = figure.subplots(2, 2, sharey=True)
    truth = data.sel(coordinate="r", estimator="true")
    for index, (axes, (abscissa, curves)) in enumerate(
        zip(panels.flat, _PANELS.items(), strict=True)
    ):
        key = {
            curve[2]: _curve(axes, data, curve, k, len(curves)) for k, curve in enumerate(curves)
        }
        if index:
            (key["$V(r)$"],) = axes.plot(truth["position"], truth["exact"], "k:", lw=0.9, zorder=1)
        zero_line(axes)
        axes.set(xlim=(0, data.attrs["r_max"]), xlabel=f"{abscissa} {MPC}")
        axes.legend(key.values(), key, loc="lower left")
    observed = data["exact"].sel(estimator="observed")
    framed = observed.where(data["position"] < _FRAMED * data.attrs["r_max"])
    reach = float(abs(framed).max())
    panels[0, 0].set_ylim(-1.15 * reach, max(float(framed.max()), 0.3 * reach) + 0.2 * reach)
    for axes in panels[:, 0]:
        axes.set_ylabel(f"mean velocity {KMS}")
    figure.suptitle(
        f"{toy_note(data)}; bin means (shifted apart) and exact curves", fontsize="medium"
    )
    return figure


def _curve(axes: Axes, data: xr.Dataset, curve: tuple[str, ...], k: int, count: int) -> tuple:
    coordinate, estimator, _, colour = curve
    one = data.sel(coordinate=coordinate, estimator=estimator)
    # Later curves often coincide with earlier ones, so they are dashed and their points shifted.
    dashes = ("-", "-", (0, (4, 3)), (0, (1, 3)))[k]
    width = 1.8 if k == 0 else 1.0
    (line,) = axes.plot(one["position"], one["exact"], linestyle=dashes, color=colour, lw=width)
    bins = one["bin"].values
    x = bins + (0.4 * bins[0] * (k - count / 2) if k else 0)
    y = np.where(one["count"] >= _FEWEST, one["velocity"], np.nan)
    return line, points(
        axes, x, y, one["error"], color=colour, fmt=_MARKERS[k], ms=2.2, ecolor=(colour, 0.5)
    )
