"""CF3 against 2MRS, from files to result, and a calibration of 10,000 mock galaxies.

Run `PECVEL_DATA=FOLDER python tests/benchmarks/growth.py`.
"""

import os
import sys
import tempfile
from pathlib import Path

import numpy as np
import xarray as xr
from measure import BIN, measure

from pecvel.catalogs import mock
from pecvel.catalogs.export import write_csv
from pecvel.catalogs.populations import population


def report(name, folder, *arguments):
    cost = measure(BIN / "pecvel", *arguments, "--out", "out.nc", cwd=folder)
    print(f"{name}: {cost.seconds:.1f} s, {cost.memory / 1e9:.2f} GB\n{cost.output}", flush=True)


def raw_observables(path, count=10_000):
    rng = np.random.default_rng(1)
    offset = rng.uniform(-150, 150, (60 * count, 3))
    tracers = {"id": np.arange(len(offset)), "offset": offset, "velocity": 0 * offset}
    galaxies, sky = population("inverse", 0.43, 11.75, None), mock.Footprint(0, 14_000, 5, 90)
    seen = mock.observe(tracers, galaxies, sky, 300, 0.3111, 0.6766, rng)
    write_csv(seen.isel(galaxy=slice(count)), path)


def beside_published(result, table):
    print("smoothing  cz_min  pecvel           Lilow & Nusser")
    for smoothing, cut, value, error in np.loadtxt(table, usecols=(0, 1, 7, 11)):
        if cut in result["cz_min"]:
            ours = result.sel(smoothing=smoothing, cz_min=cut)
            found = f"{ours['fsigma8_scan']:.3f} ± {ours['fsigma8_scan_error']:.3f}"
            print(f"{smoothing:9g}  {cut:6g}  {found}    {value:.3f} ± {error:.3f}")


def main():
    if "PECVEL_DATA" not in os.environ:
        sys.exit(__doc__)
    data = Path(os.environ["PECVEL_DATA"]).resolve()
    line = ["growth", data / "cf3/CF3_group_catalog.dat", "--smoothing", 15, "--cz-min", 2000]
    line += ["--redshift-survey", data / "2mrs/2MRS_group_member_catalog.dat"]
    with tempfile.TemporaryDirectory() as folder:
        raw_observables(Path(folder, "raw.csv"))
        report("calibration of 10,000 galaxies", folder, "calibrate", "raw.csv")
        report("CF3 against 2MRS, one fit", folder, *line, "--no-scan")
        report("CF3 against 2MRS, with the scan", folder, *line)
        result = xr.load_dataset(Path(folder, "out.nc"))
    beside_published(result, data / "2mrs/calibrated_parameters_CR1-50.dat")


if __name__ == "__main__":
    main()
