"""Basins in a few lines, for the terminal, and as a Markdown page."""

import numpy as np
import xarray as xr

from pecvel.basins.census import LEAVES, RARE
from pecvel.basins.settings import KINDS
from pecvel.core.markdown import paragraphs
from pecvel.cosmology.frames import from_supergalactic
from pecvel.fields.scatter.verdict import printable
from pecvel.reconstruct.landmarks import supergalactic_positions

_SHOWN, _OURS = 6, 0.1
"""The largest basins are listed, and any that the observer has this chance of being in."""
_NEAR = 30.0
"""An attractor is named after a cluster within this distance [Mpc/h]."""
_LEAST_CHANCE = 0.05


def nearest_clusters(basins: xr.Dataset) -> list[str]:
    """The well-known cluster near each attractor, or ""."""
    known = supergalactic_positions() if basins.attrs["landmarks"] else {}
    turn = from_supergalactic(basins.attrs["axes"])
    found = []
    for position in basins["attractor_position"].values @ turn:
        apart = {name: float(np.linalg.norm(position - own)) for name, own in known.items()}
        found.append(min(apart := {"": _NEAR} | apart, key=apart.__getitem__))
    return found


def _ends(basins: xr.Dataset, kind: str) -> list[str]:
    names = nearest_clusters(basins) if kind == "attractor" else [""] * basins.sizes[kind]
    lines = [f"{kind:<9}  exists     x     y     z  scatter  volume [10⁶ (Mpc/h)³]"]
    ours = basins[f"place_{kind}"][0].sel({f"{kind}_fate": basins[kind].values}).values
    shown = [n for n in basins[kind].values if n <= _SHOWN or ours[n - 1] >= _OURS]
    for number in shown:
        own, name = basins.sel({kind: number}), names[number - 1]
        position = "".join(f"{x:z6.0f}" for x in own[f"{kind}_position"].values)
        scatter = np.linalg.norm(own[f"{kind}_position_error"].values)
        volume, error = (float(own[f"{kind}_volume{end}"]) / 1e6 for end in ("", "_error"))
        line = f"{number:9}{float(own[f'{kind}_probability']):8.0%}{position}{scatter:9.0f}"
        line += f"{volume:7.2f} ± {error:.2f}" + f"  near {name}" * bool(name)
        lines.append(line.replace("nan", "  –"))
    whole = float(basins["in_data"].sum() * np.diff(basins["x"])[0] ** 3)
    lost = float(basins[f"{kind}_leaving_volume"]) / max(whole, 1)
    more = f"and {len(names) - len(shown)} more; " * (len(names) > len(shown))
    return [*lines, f"  {more}{lost:.0%} of the streamlines leave the data"]


def _place(chances: xr.DataArray) -> str:
    words = {LEAVES: "leaves the data", RARE: "others"}
    ranked = chances.to_series().sort_values(ascending=False, kind="stable")
    likely = ranked[ranked >= min(_LEAST_CHANCE, ranked.max())][:4]
    return ", ".join(f"{words.get(fate, f'no. {fate}')} {p:.0%}" for fate, p in likely.items())


def summary(basins: xr.Dataset) -> str:
    """The largest basins of either kind, and the attractors to which each place may flow."""
    count, axes = basins.sizes["realization"], basins.attrs["axes"]
    lines = [f"{count} realisations; positions are {axes}, in Mpc/h"]
    lines += [line for kind in KINDS for line in _ends(basins, kind)]
    lines.append("place       flows to the attractor")
    lines += [
        f"{printable(str(chances['place'].values)):<11} {_place(chances)}"
        for chances in basins["place_attractor"]
    ]
    return "\n".join(lines)


def page(basins: xr.Dataset) -> str:
    """The `summary`, as an indented block."""
    return paragraphs("# Basins", "\n".join("    " + line for line in summary(basins).splitlines()))
