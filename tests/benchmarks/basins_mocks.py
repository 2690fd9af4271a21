"""The basins of mock observers' maps, beside those of their true flows.

Run it after `snakemake galaxy_ensemble`. The true flow is smoothed as the map is, and followed
within the same data. A true attractor is a listed one if that is the nearest, and within `match`.
"""

import numpy as np
import xarray as xr
from hosts import map_of, options
from scipy.spatial import KDTree
from skies import observers, table

from pecvel.basins.census import LEAVES, RARE
from pecvel.basins.finder import make_basins
from pecvel.basins.settings import KINDS, BasinSettings
from pecvel.basins.streamlines import watershed
from pecvel.core import storage

EDGES = [0, 0.5, 0.7, 0.9, 1.01]
RADIUS = 150


def scores(observer, made, settings):
    basins = make_basins(settings, made, seed=1)
    x, inside = basins.x.values, basins.in_data.values
    points = np.stack(np.meshgrid(x, x, x, indexing="ij"), axis=-1)
    flow = observer.true_velocity(points.reshape(-1, 3), settings.smoothing).T
    judged, found = inside & (np.linalg.norm(points, axis=-1) < RADIUS), []
    for kind, sign in KINDS.items():
        true = watershed(sign * flow.reshape(3, *inside.shape), inside)
        ends, listed = x[0] + (x[1] - x[0]) * true.ends, basins[f"{kind}_position"].values
        apart, nearest = KDTree(listed).query(ends)
        fate = np.append(np.where(apart < settings.match, nearest + 1, RARE), LEAVES)[true.end_of]
        right = (basins[f"{kind}_basin"].values == fate)[judged]
        chance = basins[f"{kind}_basin_probability"].values[judged]
        likely = basins[f"{kind}_probability"].values > 0.75
        miss = KDTree(ends).query(listed[likely])[0]
        real = miss < settings.match
        sums = {
            name: ("chance", np.histogram(chance, EDGES, weights=weights)[0])
            for name, weights in (("nodes", None), ("stated", chance), ("right", 1.0 * right))
        }
        sums |= {"likely": likely.sum(), "matched": real.sum(), "miss": miss[real].sum()}
        found.append(xr.Dataset(sums))
    coords = {"kind": list(KINDS), "chance": EDGES[:-1], "box_seed": observer.box_seed}
    return xr.concat(found, "kind").astype(float).assign_coords(coords)


def report(values):
    table(
        values,
        share_of_volume=lambda x: x.nodes / x.nodes.sum("chance"),
        stated=lambda x: x.stated / x.nodes,
        right=lambda x: x.right / x.nodes,
        right_less_stated=lambda x: (x.right - x.stated).sum("chance") / x.nodes.sum("chance"),
        likely_ends=lambda x: x.likely,
        of_which_real=lambda x: x.matched / x.likely,
        their_miss=lambda x: x.miss / x.matched,
    )


if __name__ == "__main__":
    parser = options(__doc__)
    parser.add_argument("--realizations", type=int, default=40)
    given = parser.parse_args()
    usual = BasinSettings(realizations=given.realizations)
    for kind in given.kinds:
        print(kind)
        maps = ((one, storage.read(map_of(one, kind, given.maps))) for one in observers(given))
        report([scores(*pair, usual) for pair in maps])
