"""CF3 against 2MRS, from files to result.

Run `PECVEL_DATA=FOLDER python tests/benchmarks/growth.py`.
"""

import os
import sys
import tempfile
from pathlib import Path

import numpy as np
import xarray as xr
from measure import BIN, measure


def report(name, folder, *arguments):
    cost = measure(BIN / "pecvel", *arguments, "--out", "out.nc", cwd=folder)
    print(f"{name}: {cost.seconds:.1f} s, {cost.memory / 1e9:.2f} GB\n{cost.output}", flush=True)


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
        report("CF3 against 2MRS, one fit", folder, *line, "--no-scan")
        report("CF3 against 2MRS, with the scan", folder, *line)
        result = xr.load_dataset(Path(folder, "out.nc"))
    beside_published(result, data / "2mrs/calibrated_parameters_CR1-50.dat")


if __name__ == "__main__":
    main()
