"""The settings and tables of a project that uses every stage, at `scale` times the usual size."""

import numpy as np
import xarray as xr
import yaml

from pecvel.catalogs.export import write_csv
from pecvel.mocks.survey_pairs import survey_pairs

RESULTS = "results/bench"
SNAPSHOT = f"{RESULTS}/snapshot.nc"
TARGETS = [
    *("all", "scoreboard", "catalogs", "calibrations", "growth", "growth_ensemble"),
    f"{RESULTS}/mocks/table/observer0.nc",
]
TABLES = ["distances.csv", "redshifts.csv", "raw.csv", "plane.csv", "grid.npy"]
COMMANDS = [
    "simulate --configfile settings.yaml --out snapshot.nc",
    "reconstruct distances.csv --out map.nc --figures figures --fits map.fits",
    "calibrate raw.csv --out calibrated.nc",
    "growth distances.csv --redshift-survey redshifts.csv --out growth.nc",
]


def side(usual, scale):
    return 2 * round(usual * scale ** (1 / 3) / 2)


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
    }
    scaled = {name: {k: scale * n for k, n in part.items()} for name, part in counts.items()}
    scaled["growth_mocks"] |= {"particles": side(174, scale), "observers": 1}
    distances = {"path": "distances.csv"}
    grid = {"path": "grid.npy", "cell": 400 / side(101, scale), "galaxy_sigma8": 0.9}
    settings = scaled | {
        "run": RESULTS.removeprefix("results/"),
        "seed": seed,
        "initial_conditions": {"particles": side(244, scale), "box": 520.0},
        "placement": {"mesh": side(122, scale)},
        "truth": {"cell": 520 / side(136, scale)},
        "surveys": {"cf4-tf": {"galaxies": 11_000 * scale}},
        "scoreboard": {"observers": 2, "surveys": ["cf4-tf"]},
        "growth_boxes": 2,
        "catalogs": {"table": distances},
        "calibrations": {"raw": {"table": {"path": "raw.csv"}}},
        "planes": {"plane": {"path": "plane.csv"}},
        "comparisons": {
            "survey": {"distances": distances, "redshift_survey": {"path": "redshifts.csv"}},
            "grid": {"distances": distances, "density_grid": grid},
        },
    }
    (folder / "settings.yaml").write_text(yaml.safe_dump(settings))
    for name in TABLES:
        (folder / name).touch()


def write_tables(folder, scale, seed):
    """From the project's own snapshot, so that they hold a real flow."""
    with xr.open_dataset(folder / SNAPSHOT, cache=False) as snapshot:
        sizes = 12_000 * scale, 29_000 * scale
        distances, redshifts = next(survey_pairs(snapshot, 1, sizes, 150.0, 0.0, seed))
    write_csv(distances.drop_vars(["mag", "log_width"]), folder / "distances.csv")
    write_csv(distances.drop_vars(["mu", "distance"]), folder / "raw.csv")
    write_csv(redshifts[["glon", "glat", "cz_cmb", "mag"]], folder / "redshifts.csv")
    rng = np.random.default_rng(seed)
    dispersion, brightness = rng.normal([2.2, 3.2], [0.11, 0.23], (8_700 * scale, 2)).T
    radius = rng.normal(1.5 * dispersion - 0.88 * brightness - 0.3, 0.1)
    names = "log_radius,log_dispersion,log_brightness"
    rows = np.c_[radius, dispersion, brightness]
    np.savetxt(folder / "plane.csv", rows, "%.5f", ",", header=names, comments="")
    np.save(folder / "grid.npy", np.float32(rng.normal(0, 0.2, [side(101, scale) + 1] * 3)))
