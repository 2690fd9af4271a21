"""The default fσ8 of each real catalogue against each redshift survey, and under other choices.

Run it with PECVEL_DATA set to the folder of the catalogues.
"""

import os
from pathlib import Path

from pecvel.growth import growth, read, survey_gravity

DISTANCES = {
    "Cosmicflows-3": ("cf3/CF3_group_catalog.dat",),
    "Cosmicflows-4": ("cf4/groups.csv",),
    "Tully-Fisher, W1": ("cf4/tully_fisher.csv", "cf4-tully-fisher"),
    "Tully-Fisher, i": ("cf4/tully_fisher.csv", "cf4-tully-fisher-i"),
}
SURVEYS = {
    "2MRS": ("2mrs/2MRS_group_member_catalog.dat", {}),
    "2M++": ("2mpp/2MPP.txt", {"ra": "2[rad]", "dec": "3[rad]", "z_cmb": "4", "mag": "5"}),
}


def report(title, result):
    print(title, f"({result.sizes['galaxy']} objects)")
    for name in ("fsigma8", "S8", "sigma_v", "fsigma8_by_choice", "external_flow"):
        print(
            f"  {name}", result[name].values.round(3), "±", result[f"{name}_error"].values.round(3)
        )
    print("  choices:", *result.choice.values, sep="  ")
    print("  budget", result.fsigma8_budget.values.round(3), f"spread {result.fsigma8_spread:.3f}")


def main(folder):
    for survey, (path, columns) in SURVEYS.items():
        grid = survey_gravity(read(folder / path, columns=columns))
        for name, (path, *preset) in DISTANCES.items():
            result = growth(read(folder / path, *preset), grid, scan=False)
            report(f"{name} against {survey}", result)


if __name__ == "__main__":
    main(Path(os.environ["PECVEL_DATA"]))
