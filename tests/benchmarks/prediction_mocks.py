"""Default predictions for the supernova hosts of mock observers, against their true velocities.

Run it after `snakemake galaxy_ensemble`.
"""

import numpy as np
import xarray as xr
from hosts import hosts_of, map_of, options
from skies import observers, table

import pecvel

HOSTS, GROUP_MASS = 2000, 1e13


def moments(found, truth):
    """The means of which the scores are made."""
    guess, error = found.velocity.values, found.velocity_err.values
    miss = truth - guess
    return {
        "covered": abs(miss) < error,
        "twice": abs(miss) < 2 * error,
        "pull": (miss / error) ** 2,
        "miss": miss,
        "square": miss**2,
        "uncorrected": truth**2,
        "cross": (guess - guess.mean()) * truth,
        "spread": (guess - guess.mean()) ** 2,
    }


def scores(observer, kind, folder, reverse):
    hosts, path = hosts_of(observer, HOSTS), map_of(observer, kind, folder)
    known = {"distance [Mpc/h]": hosts.true_distance} if reverse else {"cz_cmb": hosts.cz_cmb}
    found = pecvel.predict(path, known | {"glon": hosts.glon, "glat": hosts.glat})
    heavy = hosts.true_halo_mass.values > GROUP_MASS
    subsets = {"all": heavy | True, "in heavy halos": heavy, "elsewhere": ~heavy}
    if not reverse:
        member = found.group_probability.values > 0.5
        subsets |= {"put in groups": member, "left alone": ~member}
    parts = [moments(found.isel(target=r), hosts.true_velocity.values[r]) for r in subsets.values()]
    means = {name: ("hosts", [part[name].mean() for part in parts]) for name in parts[0]}
    means["share"] = "hosts", np.mean(list(subsets.values()), axis=1)
    return xr.Dataset(means, {"hosts": list(subsets), "box_seed": observer.box_seed})


if __name__ == "__main__":
    parser = options(__doc__)
    parser.add_argument("--reverse", action="store_true", help="predict from the true distances")
    given = parser.parse_args()
    for kind in given.kinds:
        print(f"== {kind}")
        table(
            [scores(one, kind, given.maps, given.reverse) for one in observers(given)],
            share=lambda x: x.share,
            coverage=lambda x: x.covered,
            within_two_errors=lambda x: x.twice,
            rms_over_error=lambda x: x.pull**0.5,
            slope=lambda x: x.cross / x.spread,
            mean_error=lambda x: x.miss,
            rms_error=lambda x: x.square**0.5,
            uncorrected=lambda x: x.uncorrected**0.5,
        )
