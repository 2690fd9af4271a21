import numpy as np
import pytest
import xarray as xr

from pecvel.errors import InputError
from pecvel.simulation import snapshot
from pecvel.simulation.gravity import force_slabs
from pecvel.simulation.schema import check_values, lattice_side


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    vectors = np.float32(rng.uniform(0, 50, (2, 16**3, 3)))
    dims = ("particle", "component")
    columns = {"position": (dims, vectors[0]), "velocity": (dims, vectors[1])}
    columns["id"] = ("particle", rng.permutation(16**3))
    return xr.Dataset(columns, attrs={"box": 50.0, "scale_factor": 0.1, "omega_m": 0.3})


def test_shuffled_rows_survive_sharing_out_and_gathering_in_chunks(comm, table, monkeypatch):
    for module in ("pecvel.core.storage", "pecvel.simulation.snapshot"):
        monkeypatch.setattr(f"{module}.CHUNK_ROWS", 455)
    particles = snapshot.read_particles(table, force_slabs(comm, 16, 50.0))
    gathered = comm.bcast(snapshot.snapshot_of(particles, 0.3).load())
    assert len(particles) < 1.4 * 16**3 / comm.size
    assert gathered.attrs == table.attrs
    for name in table:
        np.testing.assert_array_equal(gathered.sortby("id")[name], table.sortby("id")[name])


FAULTS = {
    "lack variable 'velocity'": lambda table: table.drop_vars("velocity"),
    "attribute 'box'": lambda table: table.drop_attrs(),
    "4000 particles": lambda table: table.isel(particle=slice(4000)),
    "dimensions": lambda table: table.transpose(),
    "scale_factor 1": lambda table: table.assign_attrs(scale_factor=1.0),
    "box > 0": lambda table: table.assign_attrs(box="fifty"),
}


@pytest.mark.parametrize("cause", FAULTS)
def test_a_wrong_layout_is_refused(table, cause):
    with pytest.raises(InputError, match=cause):
        lattice_side(FAULTS[cause](table))


@pytest.mark.parametrize(("name", "value"), [("position", np.nan), ("id", 16**3), ("id", -1)])
def test_wrong_values_are_refused(table, name, value):
    table[name][7] = value
    with pytest.raises(InputError, match=name):
        check_values({name: column.values for name, column in table.items()}, 16)
