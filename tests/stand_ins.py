"""Small mock files, under the names that the manual's examples use.

To supply another name, add a method to `StandIns` and enter it in `NAMES`.
"""

import shutil
from functools import cached_property

import numpy as np
import pandas as pd

import blobs
from pecvel import growth
from pecvel.catalogs.export import write_csv
from pecvel.core import storage
from pecvel.mocks.survey_pairs import survey_pairs
from pecvel.reconstruct import reconstruct
from sky import CF4_BYTES, C, solar_doppler
from support import pecvel, write_plane_table, write_power_table

MOCK = "results/quick/mocks/cf4-tf/observer0"
GALAXIES = "results/quick/mocks/galaxy-{}/observer0.csv"
NAMES = {
    "distances_csv": [f"{MOCK}.csv", "distances.csv", "DISTANCES", GALAXIES.format("tf")],
    "mock": [f"{MOCK}.nc", "distances.nc"],
    "redshifts_csv": ["redshifts.csv", "REDSHIFTS", GALAXIES.format("2mrs")],
    "own_columns": ["mine.csv"],
    "cf3": ["CF3_group_catalog.dat"],
    "cf4": ["table4.dat"],
    "two_mass": ["2MRS_group_member_catalog.dat"],
    "tully_fisher": ["tully_fisher.csv"],
    "plane": ["FP6dFGS.txt"],
    "targets": ["targets.csv"],
    "supernovae": ["supernovae.csv", GALAXIES.format("sn")],
    "covariance": ["supernovae.cov"],
    "density": ["density.npy"],
    "power_table": ["power.txt"],
    "power": ["results/quick/linear_power.nc"],
    "particles": ["snapshot.nc"],
    "halos": ["halos.nc"],
    "map": ["map.nc", "results/map.nc"],
    "gravity": ["gravity.nc"],
    "fit": ["growth.nc"],
    "settings": ["mine.yaml", "site.yaml"],
}
"""The method that writes each kind of file, and the names under which it is supplied."""


def _helio(table):
    return C * ((1 + table.cz_cmb / C) * solar_doppler(table.glon.values, table.glat.values) - 1)


def _write(path, **columns):
    pd.DataFrame({k: np.asarray(v) for k, v in columns.items()}).to_csv(path, index=False)


class StandIns:
    """Each file is made once, under `folder`, from one observer's view of the `snapshot`."""

    def __init__(self, folder, snapshot, linear_power):
        self.folder, self.snapshot, self.linear_power = folder, snapshot, linear_power

    def path(self, name):
        """Where the file of this `name` is."""
        kind = next(kind for kind, names in NAMES.items() if name in names)
        path = self.folder / kind / NAMES[kind][0].rpartition("/")[2]
        if not path.exists():
            path.parent.mkdir(exist_ok=True)
            getattr(self, kind)(path)
        return path

    def supply(self, words, folder):
        """Copy into `folder` each file that is among the `words`, unless it is there."""
        for name in words & {name for names in NAMES.values() for name in names}:
            if not (target := folder / name).exists():
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(self.path(name), target)
                for description in self.path(name).parent.glob("ReadMe"):
                    shutil.copy(description, target.parent)

    @cached_property
    def _surveys(self):
        pair = next(survey_pairs(self.snapshot, 1, (700, 9000), 150.0, 0.0, 5))
        return [table.isel(galaxy=table.cz_cmb.values < 9000) for table in pair]

    def distances_csv(self, path):
        write_csv(self._surveys[0], path)

    def mock(self, path):
        storage.write(self._surveys[0], path)

    def redshifts_csv(self, path):
        write_csv(self._surveys[1][["glon", "glat", "cz_cmb", "mag"]], path)

    def own_columns(self, path):
        t = self._surveys[0]
        moduli = {"mu": t.mu, "mu_err": t.mu_err, "DM": t.mu, "e_DM": t.mu_err}
        _write(path, glon=t.glon, glat=t.glat, cz=_helio(t), **moduli)

    def cf3(self, path):
        t = self._surveys[0]
        group = {"group": 1 + np.arange(t.sizes["galaxy"]), "groupSize": np.ones(t.mu.size, int)}
        place = {"latGroup": t.glat, "longGroup": t.glon, "czGroupHelio": _helio(t)}
        _write(path, **group, **place, muGroup=t.mu, muGroupError=t.mu_err)

    def cf4(self, path):
        columns = [self._surveys[0][n].values for n in ("mu", "mu_err", "cz_cmb", "glon", "glat")]
        row = "{:7} {:6.3f} {:5.3f}{:24.0f}{:65.4f} {:8.4f}\n".format
        path.write_text("".join(map(row, range(1, 10**6), *columns)))
        path.with_name("ReadMe").write_text(CF4_BYTES)

    def two_mass(self, path):
        t = self._surveys[1]
        number, cz = 1 + np.arange(t.sizes["galaxy"]), _helio(t)
        place = {"lat": t.glat, "long": t.glon, "czHelio": cz}
        _write(path, ID=number, **place, Ks=t.mag, group=number, czGroupHelio=cz)

    def tully_fisher(self, path):
        t = self._surveys[0]
        raw = {"logW": 2.5 + t.log_width, "imag": t.mag + 2, "W1mag": t.mag}
        _write(path, glon=t.glon, glat=t.glat, cz_cmb=t.cz_cmb, **raw)

    def plane(self, path):
        write_plane_table(path, 1000)

    def targets(self, path):
        t = self._surveys[1].isel(galaxy=slice(20))
        _write(path, glon=t.glon, glat=t.glat, cz_cmb=t.cz_cmb)

    def supernovae(self, path):
        write_csv(self._surveys[0].isel(galaxy=slice(100)), path)

    def covariance(self, path):
        matrix = np.diag(self._surveys[0].mu_err[:100] ** 2) + 0.002
        np.savetxt(path, np.r_[100, matrix.ravel()])

    def density(self, path):
        blobs.write_grid(path)

    def power_table(self, path):
        write_power_table(path)

    def power(self, path):
        storage.write(self.linear_power, path)

    def particles(self, path):
        storage.write(self.snapshot, path)

    def halos(self, path):
        pecvel("halos", self.path("snapshot.nc"), "--ranks", 1, "--out", path)

    def map(self, path):
        small = {"radius": 150, "cell": 20, "realizations": 3, "folds": 2}
        storage.write(reconstruct(self.path("distances.csv"), **small), path)

    def gravity(self, path):
        storage.write(growth.survey_gravity(self.path("redshifts.csv"), cell=10), path)

    def fit(self, path):
        grid = growth.grid_gravity(self.path("gravity.nc"))
        storage.write(growth.growth(self.path("distances.csv"), grid), path)

    def settings(self, path):
        path.write_text("seed: 2\n")
