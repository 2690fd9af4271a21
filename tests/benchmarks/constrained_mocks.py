"""Default constrained simulations of mock observers, beside the universes that they observed.

Run it after `snakemake galaxy_ensemble`. Each map is simulated twice, with its constraints
moved and unmoved. The densities are smoothed by 4 Mpc/h, and compared within 80 Mpc/h. A true halo
there of over 5e14 Msun/h has reappeared if one of half its mass or more lies within 8 Mpc/h, and
`as_any_cluster` if one of 1e14 Msun/h does.
"""

import numpy as np
import xarray as xr
from hosts import map_of, options
from mpi4py import MPI
from scipy.ndimage import gaussian_filter, map_coordinates
from scipy.spatial import KDTree
from skies import observers, table

from pecvel.constrained.draw import make_draw
from pecvel.constrained.lattice import constrained_noise
from pecvel.constrained.settings import DrawSettings
from pecvel.core import storage
from pecvel.mesh.cloud import Slab
from pecvel.mesh.grid import Grid, to_fourier
from pecvel.mesh.spectra import Shells
from pecvel.mocks.halos.calls import find_halos
from pecvel.simulation.slabs import SlabFFT, Slabs
from pecvel.stages import constrained_simulation

RADIUS, SMOOTHING, HEAVY, NEAR = 80, 4, 5e14, 8
EDGES = np.array([0.01, 0.04, 0.08, 0.12, 0.16, 0.22, 0.3, 0.4, 0.6, 0.9, 1.5])


def smoothed(density, box, points):
    cell = box / len(density)
    # The deposit and the interpolation each add a sixth of a squared cell.
    smooth = gaussian_filter(density, np.sqrt(SMOOTHING**2 / cell**2 - 1 / 3), mode="wrap")
    return map_coordinates(smooth / smooth.mean(), points.T / cell, order=1, mode="grid-wrap")


def initial_power(draw, particles):
    """Over that of ΛCDM, in the bins of `EDGES`, and the number of waves in each."""
    grid = Grid(particles, draw.box)
    noise = constrained_noise(draw, Slabs(MPI.COMM_WORLD, grid))
    modes = to_fourier(np.stack([SlabFFT.to_plane(plane) for plane in noise])) / particles**2
    shells = Shells(grid, EDGES)
    return shells.cross_power(modes, modes) / grid.spacing**3, shells.modes


def reappeared(places, masses, halos):
    """How many true halos have one of half their mass nearby, and how many have one of 1e14."""
    near = KDTree(halos.position.values - halos.box / 2).query_ball_point(places, NEAR)
    heaviest = np.array([halos.mass.values[rows].max(initial=0) for rows in near])
    return np.sum(heaviest > masses / 2), np.sum(heaviest > 1e14)


def scores(observer, made, seed, ways=("moved", "unmoved")):
    folder, centre = observer.path.parents[1], observer.survey.true_observer.values
    truth, true = xr.load_dataset(folder / "truth.nc"), xr.open_dataset(folder / "halos.nc")
    offset = (true.position.values - centre + true.box / 2) % true.box - true.box / 2
    heavy = (true.mass.values > HEAVY) & (np.linalg.norm(offset, axis=1) < RADIUS)
    points = np.mgrid[3 * (slice(-RADIUS, RADIUS, 4.0),)].reshape(3, -1).T
    points = points[np.linalg.norm(points, axis=1) < RADIUS]
    wanted, found = smoothed(truth.density.values, truth.box, points + centre), []
    for way in ways:
        draw = make_draw(DrawSettings(), made, seed=seed, moved=way == "moved")
        snapshot = constrained_simulation.run(settings := constrained_simulation.Settings(), draw)
        (mesh := Slab(Grid(128, draw.box))).deposit(snapshot.particles["position"])
        density = smoothed(mesh.total(), draw.box, points + draw.box / 2)
        halos, masses = find_halos(snapshot, field_density=0), true.mass.values[heavy]
        half, any_cluster = reappeared(offset[heavy], masses, halos)
        power, waves = initial_power(draw, settings.particles)
        values = {
            "correlation": np.corrcoef(density, wanted)[0, 1],
            "contrast": density.std() / wanted.std(),
            "heavy": heavy.sum(),
            "half": half,
            "any_cluster": any_cluster,
            "chance": reappeared(-offset[heavy], masses, halos)[0],
            "simulated": np.sum(
                (halos.mass.values > HEAVY)
                & (np.linalg.norm(halos.position.values - draw.box / 2, axis=1) < RADIUS)
            ),
        }
        found.append(xr.Dataset(values | {"power": ("k", power), "waves": ("k", waves)}))
    coords = {"way": list(ways), "k": EDGES[1:], "box_seed": observer.box_seed}
    return xr.concat(found, "way").astype(float).assign_coords(coords)


def report(values):
    print(int(sum(one.heavy[0] for one in values)), "heavy halos")
    table(
        values,
        correlation=lambda x: x.correlation,
        gain=lambda x: x.correlation[0].drop_vars("way") - x.correlation,
        rms_density_over_truth=lambda x: x.contrast,
        reappeared=lambda x: x.half / x.heavy,
        as_any_cluster=lambda x: x.any_cluster / x.heavy,
        by_chance=lambda x: x.chance / x.heavy,
        heavy_halos_over_truth=lambda x: x.simulated / x.heavy,
        power_up_to_k=lambda x: x.power,
        sample_variance_of_one_box=lambda x: (2 / x.waves[0]) ** 0.5,
    )


if __name__ == "__main__":
    given = options(__doc__).parse_args()
    for kind in given.kinds:
        print(kind)
        maps = ((one, storage.read(map_of(one, kind, given.maps))) for one in observers(given))
        report([scores(*pair, seed) for seed, pair in enumerate(maps, 1)])
