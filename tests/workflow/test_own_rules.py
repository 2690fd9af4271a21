"""The workflow on a user's own simulation."""

import numpy as np
import xarray as xr

from plain_halos import clumpy
from project import rules_in
from support import refusal

TRUTH, HALOS = "results/tiny/truth.nc", "results/tiny/halos.nc"


def test_a_snapshot_replaces_the_simulation_and_is_followed_but_never_written(tiny):
    path, own = tiny.work / "my $box.nc", {"snapshot": "my $box.nc"}
    clumpy(5001, 80.0, seed=1).to_netcdf(path)
    before = path.read_bytes()
    ran = rules_in(tiny.run(TRUTH, HALOS, own_simulation=own).stderr)
    assert ran == {"own_snapshot", "truth", "find_halos"}
    assert xr.load_dataset(tiny.work / TRUTH).attrs["box"] == 80
    assert xr.load_dataset(tiny.work / HALOS).sizes["halo"] > 10
    assert path.read_bytes() == before

    clumpy(5001, 80.0, seed=2).to_netcdf(path)
    assert rules_in(tiny.plan(TRUTH, HALOS, own_simulation=own)) == ran
    path.rename(tiny.results / "snapshot.nc")
    path.symlink_to(tiny.results / "snapshot.nc")
    assert "a rule could overwrite it" in tiny.run(check=refusal, own_simulation=own)


def test_a_table_gives_halos_but_no_true_fields(tiny):
    rows = np.random.default_rng(1).uniform(0, 80, (300, 7)) * [1, 1, 1, 1, 1, 1, 1e12] + 1e-3
    header = "x[Mpc/h] y[Mpc/h] z[Mpc/h] vx[km/s] vy[km/s] vz[km/s] mass[Msun/h]"
    np.savetxt(tiny.work / "halos.txt", rows, header=header)
    own = {"halo_table": "halos.txt", "box": 80}
    ran = rules_in(tiny.run("halos", own_simulation=own).stderr)
    assert ran == {"own_halos", "linear_power", "mass_function", "draw", "halos"}
    assert xr.load_dataset(tiny.results / "figures/mass_function.nc")["count"].sum() == 300
    assert "need a snapshot" in tiny.run(TRUTH, check=refusal, own_simulation=own)
