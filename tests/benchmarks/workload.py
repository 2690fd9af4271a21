"""The settings and tables of a project that uses every stage, at `scale` times the usual size."""

import numpy as np
import xarray as xr
import yaml

from pecvel.catalogs.export import write_csv
from pecvel.mocks.survey_pairs import survey_pairs

RESULTS = "results/bench"
SNAPSHOT = f"{RESULTS}/snapshot.nc"
GALAXY_SURVEY = f"{RESULTS}/boxes/judging/seed5/galaxy-2mrs/observer0.csv"
TARGETS = {
    "settings.yaml": [
        *("all", "theory", "autoencoder", "halos", "surveys", "scoreboard", "growth_ensemble"),
        *("galaxies", "galaxy_ensemble", "galaxy_fit", "galaxy_check"),
        *("catalogs", "predictions", "real_sky", "calibrations", "growth", "forecast"),
        *(f"{RESULTS}/catalogs/table/{name}" for name in ("basins.md", "basins.pdf")),
        *(
            f"{RESULTS}/catalogs/table/constrained/{name}"
            for name in ("clusters.md", "galaxies.pdf")
        ),
        f"{RESULTS}/mocks/table/observer0.nc",
        f"{RESULTS}/mocks/galaxy-tf/observer0.nc",
    ],
    "own_snapshot.yaml": ["results/own_snapshot/own_snapshot.nc"],
    "own_halos.yaml": ["results/own_halos/halos.nc"],
}
"""What each file of settings is asked for. The later ones read results of the first."""
UNTIMED = {"download_cf4", "constrained", "basins"}
"""The first needs the network. The others are targets for all maps, of which one is enough."""
TABLES = ["distances.csv", "supernovae.csv", "redshifts.csv", "raw.csv", "plane.csv"]
TABLES += ["velocities.csv", "grid.npy", "grid.nc"]
COMMANDS = {
    "simulate": "--configfile settings.yaml --out snapshot.nc",
    "halos": "snapshot.nc --out halos.nc",
    "reconstruct": "distances.csv --out map.nc --figures figures --fits map.fits",
    "predict": "map.nc supernovae.csv --out predicted.csv",
    "basins": "map.nc --out basins.nc",
    "score": "supernovae.csv map.nc --out scores.nc",
    "calibrate": "raw.csv --out calibrated.nc",
    "growth": "distances.csv --redshift-survey redshifts.csv --out growth.nc",
}


def side(usual, scale):
    return 2 * round(usual * scale ** (1 / 3) / 2)


def uses_of_tables(scale):
    """The settings of all that reads `TABLES`."""
    distances, supernovae, redshifts = ({"path": name} for name in TABLES[:3])
    cell = 400 / side(101, scale)
    grid = {"path": "grid.npy", "cell": cell, "galaxy_sigma8": 0.9}
    modified = {"estimator": "modified", "density_grid": "grid.nc", "realizations": 0}
    judged = {
        "maps": ["table"],
        "grids": {"grid": {"density": "grid.npy", "axes": "galactic", "cell": cell}},
        "velocities": {"column": {"path": "velocities.csv", "column": "velocity"}},
    }
    return {
        # Of a rule's jobs, the one whose file comes last in the alphabet is timed.
        "catalogs": {
            "joint": {"distances": [distances, supernovae], "redshift_survey": redshifts},
            "modified": distances | modified,
            "table": distances,
        },
        "predictions": {"hosts": supernovae | {"catalog": "joint"}},
        "real_sky": {"judges": {"distances": supernovae} | judged},
        "calibrations": {"raw": {"table": {"path": "raw.csv"}}},
        "planes": {"plane": {"path": "plane.csv"}},
        "comparisons": {
            "survey": {"distances": distances, "redshift_survey": redshifts},
            "grid": {"distances": distances, "density_grid": grid},
            "alone": {"distances": distances},
        },
    }


def write_settings(folder, scale, seed):
    """The sizes are near the defaults and the README's examples, but none is equal to one."""
    counts = {
        "toy": {"galaxies": 21_000},
        "fig6": {"steps": 110_000},
        "fls": {"galaxies": 93_000},
        "fundamental_plane": {"galaxies": 53_000},
        "forward_selection": {"galaxies": 97_000},
        "resampling": {"galaxies": 19_000},
        "tables": {"parent_galaxies": 470_000, "galaxies": 310_000},
        "claims": {"galaxies": 370_000},
        "growth_mocks": {"distances": 9_300, "redshifts": 31_000},
        "autoencoder": {"training_boxes": 9, "test_boxes": 4, "steps": 370},
    }
    scaled = {name: {k: scale * n for k, n in part.items()} for name, part in counts.items()}
    scaled["growth_mocks"] |= {"particles": side(174, scale), "observers": 1}
    boxes = {"calibration": [1], "judging": [5, 6], "observers": 2}
    settings = scaled | {
        "run": RESULTS.removeprefix("results/"),
        "seed": seed,
        "ensemble": 2,
        "initial_conditions": {"particles": side(244, scale), "box": 520.0},
        "placement": {"mesh": side(122, scale)},
        "truth": {"cell": 520 / side(136, scale)},
        "surveys": {"cf4-tf": {"galaxies": 11_000 * scale}},
        "scoreboard": {"observers": 2, "surveys": ["cf4-tf"]},
        "growth_boxes": 2,
        "boxes": boxes | {"particles": side(186, scale), "box": float(side(194, scale))},
        "forecast": {"observers": 4, "radii": [25, 50]},
        "constrained": {"particles": side(186, scale), "draws": 2},
        "galaxy_check": {"survey": {"path": GALAXY_SURVEY}, "observers": 4},
    }
    table = {"halo_table": "halos.csv", "box": 520.0}
    files = {
        "settings.yaml": settings | uses_of_tables(scale),
        "own_snapshot.yaml": {"run": "own_snapshot", "own_simulation": {"snapshot": SNAPSHOT}},
        "own_halos.yaml": {"run": "own_halos", "own_simulation": table},
    }
    for name, values in files.items():
        (folder / name).write_text(yaml.safe_dump(values))
    for name in TABLES:
        (folder / name).touch()


def write_tables(folder, scale, seed):
    """From the project's own snapshot, so that they hold a real flow."""
    with xr.open_dataset(folder / SNAPSHOT, cache=False) as snapshot:
        sizes = 12_000 * scale, 29_000 * scale
        distances, redshifts = next(survey_pairs(snapshot, 1, sizes, 150.0, 0.0, seed))
    moduli, apart = distances.drop_vars(["mag", "log_width"]), distances["id"].values % 11 == 0
    write_csv(moduli.isel(galaxy=~apart), folder / "distances.csv")
    write_csv(moduli.isel(galaxy=apart), folder / "supernovae.csv")
    rows = np.c_[distances["glon"], distances["glat"], distances["true_velocity"]]
    write_columns(folder / "velocities.csv", "glon,glat,velocity", rows[apart])
    write_csv(distances.drop_vars(["mu", "distance"]), folder / "raw.csv")
    write_csv(redshifts[["glon", "glat", "cz_cmb", "mag"]], folder / "redshifts.csv")
    rng = np.random.default_rng(seed)
    dispersion, brightness = rng.normal([2.2, 3.2], [0.11, 0.23], (8_700 * scale, 2)).T
    radius = rng.normal(1.5 * dispersion - 0.88 * brightness - 0.3, 0.1)
    rows = np.c_[radius, dispersion, brightness]
    write_columns(folder / "plane.csv", "log_radius,log_dispersion,log_brightness", rows)
    density = np.float32(rng.normal(0, 0.2, [side(101, scale) + 1] * 3))
    np.save(folder / "grid.npy", density)
    axes = dict.fromkeys("xyz", np.linspace(-200, 200, len(density)))
    xr.Dataset({"density": (tuple(axes), density)}, axes).to_netcdf(folder / "grid.nc")
    rows = rng.uniform(0.001, 1, (170_000 * scale, 7)) * [520, 520, 520, 900, 900, 900, 5e12]
    names = "x[Mpc/h],y[Mpc/h],z[Mpc/h],vx[km/s],vy[km/s],vz[km/s],mass[Msun/h]"
    write_columns(folder / "halos.csv", names, rows)


def write_columns(path, names, rows):
    np.savetxt(path, rows, "%.7g", ",", header=names, comments="")
