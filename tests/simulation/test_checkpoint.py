import numpy as np
import pytest
import xarray as xr

from pecvel.simulation import integrator
from pecvel.stages import initial_conditions, simulation
from support import toy_spectrum


class TimeLimitError(Exception):
    pass


@pytest.fixture
def folder(comm, tmp_path):
    return comm.bcast(tmp_path / "checkpoint")


@pytest.fixture
def simulate(folder, monkeypatch):
    """Runs on a budget of time steps; gives this rank's particles and the steps that it took."""
    coefficients = integrator.kick_coefficients

    def simulate(budget=99, seconds=0.0, steps=5, seed=1, sigma8=0.8):
        taken = []

        def counted(*epochs):
            if len(taken) == budget:
                raise TimeLimitError
            taken.append(epochs)
            return coefficients(*epochs)

        monkeypatch.setattr(integrator, "kick_coefficients", counted)
        spectrum = toy_spectrum(sigma8)
        power = xr.Dataset({"power": ("k", spectrum.power)}, {"k": spectrum.k}, {"omega_m": 0.3})
        lattice = initial_conditions.Settings(particles=16, box=50)
        start = initial_conditions.run(lattice, power, seed=seed)
        end = simulation.run(simulation.Settings(steps=steps), start, checkpoint=(folder, seconds))
        return dict(end.particles.columns()), len(taken)

    return simulate


def interrupt(simulate, budget):
    with pytest.raises(TimeLimitError):
        simulate(budget)


def test_a_run_cut_off_twice_ends_with_the_same_bits(simulate, folder, comm):
    unbroken, _ = simulate(seconds=np.inf)
    assert not folder.exists()
    comm.Barrier()
    interrupt(simulate, 1)
    interrupt(simulate, 2)
    resumed, steps = simulate()
    assert steps == 2
    np.testing.assert_equal(resumed, unbroken)
    assert len(list(folder.glob("*.particles"))) == comm.size


@pytest.mark.parametrize("change", [{"steps": 6}, {"seed": 2}, {"sigma8": 0.801}], ids=str)
def test_a_checkpoint_of_other_settings_or_inputs_is_not_used(simulate, change):
    interrupt(simulate, 2)
    assert simulate(**change)[1] == change.get("steps", 5)


def test_a_checkpoint_of_other_code_is_not_used(simulate, monkeypatch):
    interrupt(simulate, 2)
    monkeypatch.setattr("pecvel.simulation.evolution.code_hash", lambda _: "edited")
    assert simulate()[1] == 5


@pytest.mark.parametrize("pattern", ["*-0.particles", "manifest.json"])
def test_a_damaged_checkpoint_is_not_used(simulate, folder, comm, pattern):
    unbroken, _ = simulate(seconds=np.inf)
    interrupt(simulate, 2)
    for path in folder.glob(pattern) if comm.rank == 0 else []:
        path.write_bytes(b"????" + path.read_bytes()[4:])
    np.testing.assert_equal(simulate(), (unbroken, 5))


def test_a_full_disk_costs_only_the_new_checkpoint(simulate, monkeypatch, comm):
    def full(_):
        if comm.rank == comm.size - 1:
            raise OSError("No space left on device")

    interrupt(simulate, 2)
    monkeypatch.setattr("os.fsync", full)
    assert simulate()[1] == 3
    assert simulate()[1] == 3
