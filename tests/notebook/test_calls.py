"""What a bare `import pecvel` offers, and the figure of each result."""

import io
import sys

import matplotlib
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from click.testing import CliRunner
from PIL import Image

import pecvel
from pecvel.cli.main import commands
from pecvel.core import storage
from pecvel.errors import InputError
from random_halos import halo_box, masses
from sky import gaussian_survey
from support import periodic, succeeds, write_power_table

NAMES = ["calibrate", "find_halos", "growth", "plot", "read_catalog", "reconstruct", "simulate"]


@pytest.fixture(scope="module")
def cosmology(tmp_path_factory):
    return {"power_table": str(write_power_table(tmp_path_factory.mktemp("power") / "power.txt"))}


@pytest.fixture(scope="module")
def spirals():
    """η = −0.12 (M + 21), with a scatter of 0.04, where M is for h = 1."""
    mock, rng = gaussian_survey(400, seed=2, mu_err=1e-6)[0], np.random.default_rng(0)
    absolute = rng.normal(-21, 1, 400)
    frame = mock[["glon", "glat", "cz_cmb"]].to_dataframe().reset_index(drop=True)
    mag = absolute + mock.mu.values + 5 * np.log10(0.72)
    return frame.assign(mag=mag, log_width=rng.normal(-0.12 * (absolute + 21), 0.04))


@pytest.fixture(scope="module")
def snapshot(cosmology):
    return pecvel.simulate(particles=16, box=100, steps=2, ranks=1, cosmology=cosmology)


def test_the_names_are_listed_and_nothing_heavy_is_loaded():
    code = "import sys, pecvel; print(*dir(pecvel)); print(*sys.modules)"
    listed, loaded = map(str.split, succeeds(sys.executable, "-c", code).stdout.splitlines())
    assert set(NAMES) <= set(listed)
    assert not {"mpi4py", "numba", "numpy", "pydantic"} & set(loaded)
    assert all(getattr(pecvel, name).__doc__ for name in listed)


def test_a_calibration_is_the_same_from_memory_and_is_drawn(tmp_path, spirals, cosmology):
    found = pecvel.calibrate(spirals, curvature=False, cosmology=cosmology)
    spirals.to_csv(tmp_path / "t.csv", index=False)
    (tmp_path / "a.yaml").write_text(f"cosmology: {cosmology}")
    line = f"calibrate {tmp_path}/t.csv --out {tmp_path}/d.nc --configfile {tmp_path}/a.yaml"
    done = CliRunner().invoke(commands, f"{line} --no-curvature --figures {tmp_path}/figures")
    assert done.exit_code == 0, done.exception
    xr.testing.assert_allclose(storage.read(tmp_path / "d.nc"), found)
    assert {p.name for p in (tmp_path / "figures").iterdir()} == {"relation.pdf", "relation.png"}
    assert pecvel.plot.views(found) == ["relation", "sky", "hubble_diagram"]
    top, bottom = pecvel.plot(found).axes
    x, y = top.lines[0].get_data()
    np.testing.assert_allclose(y, -0.12 * (x + 21), atol=0.02)
    assert bottom.collections[0].get_offsets()[:, 1].std() == pytest.approx(0.04, rel=0.15)


def test_a_plane_is_fitted_from_memory_and_drawn():
    rng = np.random.default_rng(0)
    i, s = rng.normal(3.2, 0.25, 500), rng.normal(2.2, 0.1, 500)
    rho = rng.normal(-0.8 * i + 1.1 * s + 0.3, 0.07)
    found = pecvel.growth.fit_plane(
        pd.DataFrame({"log_radius": rho, "log_brightness": i, "log_dispersion": s})
    )
    x, y = pecvel.plot(found).axes[0].collections[0].get_offsets().T
    np.testing.assert_allclose(x, -0.8 * i + 1.1 * s + 0.3, atol=0.04)
    np.testing.assert_allclose(y, rho)
    drawn = pecvel.plot(found, "forms").axes[0].lines[0].get_xdata()
    np.testing.assert_allclose(drawn.astype(float), found["a"])


def test_a_grid_is_taken_by_its_path_and_drawn_on_supergalactic_axes(tmp_path, cosmology):
    # Virgo is at l = 284°, b = 74°, and on the SGY axis to within 14°.
    x, y, z = np.meshgrid(*[10.0 * np.arange(-12, 13)] * 3, indexing="ij")
    lump = np.exp(-((x - 4) ** 2 + (y + 16) ** 2 + (z - 58) ** 2) / 400)
    np.save(tmp_path / "lump.npy", lump - lump.mean())
    grid = pecvel.growth.grid_gravity(tmp_path / "lump.npy", cell=10, galaxy_sigma8=1)
    storage.write(grid, tmp_path / "grid.nc")
    shown = pecvel.plot(tmp_path / "grid.nc").axes[0].collections[0].get_array()
    row, column = np.unravel_index(shown.argmax(), shown.shape)
    assert 1.2 * (np.array([column, row]) - 100) == pytest.approx([-13, 59], abs=7)
    table, options = gaussian_survey(300, seed=4)[0], {"cosmology": cosmology, "scan": False}
    fit = pecvel.growth.growth(table, tmp_path / "grid.nc", **options)
    columns = {name: table[name].values for name in ("glon", "glat", "cz_cmb", "mu", "mu_err")}
    assert pecvel.growth.growth(columns, grid, **options).fsigma8 == pytest.approx(fit.fsigma8)
    assert pecvel.plot.views(fit)[0] == "velocities"
    assert "scan" not in pecvel.plot.views(fit)
    with pytest.raises(InputError, match="result of survey_gravity"):
        pecvel.growth.growth(table, table)


@pytest.mark.ranks
def test_a_simulation_is_the_same_on_two_ranks_and_in_a_file(tmp_path, snapshot, cosmology):
    options = {"particles": 16, "box": 100, "steps": 2, "out": tmp_path / "a.nc"} | cosmology
    xr.testing.assert_equal(pecvel.simulate(ranks=1, **options).load(), snapshot)
    shared = pecvel.simulate(ranks=2, **options | {"out": None})
    offset = (shared.sortby("id").position - snapshot.sortby("id").position).values
    assert abs(periodic(offset, 100)).max() < 1e-3
    assert shared.attrs["settings"] == snapshot.attrs["settings"]


def test_a_simulation_refuses_what_the_command_does(snapshot, cosmology):
    with pytest.raises(InputError, match="did you mean 'particles'"):
        pecvel.simulate(particle=16)
    with pytest.raises(InputError, match="box is fixed"):
        pecvel.simulate(initial_conditions=snapshot, box=50)
    with pytest.raises(InputError, match="would overwrite an input"):
        pecvel.simulate(particles=16, out=cosmology["power_table"], **cosmology)


def test_a_snapshot_is_drawn_as_its_density_over_the_mean(snapshot):
    assert pecvel.plot(snapshot).axes[0].images[0].get_array().mean() == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize(("least", "field"), [(1e13, 500), (1e16, 0)])
def test_halos_are_drawn_in_a_slab_and_counted_by_mass(least, field):
    halos = halo_box(masses(100, 1e13), 100, field)
    halos = halos.isel(halo=halos["mass"].values > least)
    assert pecvel.plot.views(halos) == ["slab", "abundance"]
    x, y, z = halos["position"].values.T
    drawn = pecvel.plot(halos).axes[0].collections[-1].get_offsets()
    np.testing.assert_array_equal(np.sort(drawn, axis=0), np.sort(np.c_[x, y][z < 20], axis=0))
    mass, density = pecvel.plot(halos, "abundance").axes[0].lines[0].get_data()
    assert len(mass) == halos.sizes["halo"]
    # The law from which the masses come, but for the half halo by which it starts.
    expected = 4.5e-3 * (mass / 1e12) ** -0.9 * np.exp(-mass / 3e14)
    np.testing.assert_allclose(density, expected + 0.5 / 100**3, rtol=1e-3)


def test_a_figure_keeps_its_style_in_a_notebook_and_leaves_the_users_alone(spirals):
    with matplotlib.rc_context({"font.size": 20}):
        figure = pecvel.plot(pecvel.read_catalog(spirals))
        assert Image.open(io.BytesIO(figure._repr_png_())).format == "PNG"
        labels = figure.axes[1].get_xticklabels()
        assert {(text.get_fontname(), text.get_size()) for text in labels} == {("STIXGeneral", 9.5)}
        assert matplotlib.rcParams["font.size"] == 20


def test_a_figure_of_the_workflow_is_known_by_its_stage_not_its_file(tmp_path):
    from pecvel.stages import fig1, toy

    data = fig1.run(fig1.Settings(), toy.run(toy.Settings(galaxies=5000), seed=1))
    storage.write(data, tmp_path / "renamed.nc")
    assert pecvel.plot.views(tmp_path / "renamed.nc") == ["fig1"]
    assert pecvel.plot(tmp_path / "renamed.nc").axes


@pytest.mark.parametrize(
    ("result", "cause"), [(xr.Dataset(), "has no figure"), (pd.DataFrame(), "through read_catalog")]
)
def test_what_has_no_figure_is_refused(result, cause):
    with pytest.raises(InputError, match=cause):
        pecvel.plot(result)
