"""The whole workflow, small, from a copy of the project whose code the tests may edit."""

import json
import os
import re
import shutil

import numpy as np
import pytest
import xarray as xr
import yaml

from support import ROOT, refusal, succeeds, write_power_table

RUN = "a run's $name; (1)"
SMALL = {
    "run": RUN,
    "initial_conditions": {"particles": 96, "box": 300.0, "fixed_amplitude": True},
    "simulation": {"steps": 5},
    "placement": {"mesh": 48},
}
DISTANT = {"catalog", "placement", "wiener", "fig4", "fig5", "tracer_density"}
SIMULATION = {"linear_power", "initial_conditions", "simulation", "validation"}


class Project:
    def __init__(self, folder):
        self.code, self.work = folder / "the code", folder / "the work"
        self.results = self.work / "results" / RUN
        self.work.mkdir()
        for name in ("workflow", "config"):
            shutil.copytree(ROOT / name, self.code / name)
        shutil.copy(ROOT / "Snakefile", self.code)

    def run(self, *arguments, check=succeeds, **changes):
        settings = SMALL | {
            key: SMALL.get(key, {}) | value if isinstance(value, dict) else value
            for key, value in changes.items()
        }
        (self.work / "small.yaml").write_text(yaml.safe_dump(settings))
        environment = os.environ | {"PYTHONPATH": str(self.code / "workflow/src")}
        files = ("--configfile", self.code / "config/quick.yaml", "small.yaml")
        return check("pecvel", "run", *arguments, *files, cwd=self.work, env=environment)

    def pending(self, *arguments, **changes):
        """The rules of the simulation and section 7.1 that would run, and the figures redrawn."""
        plan = self.run("--dry-run", *arguments, **changes)
        text = plan.stdout + plan.stderr
        rules = set(re.findall(r"^(?:local)?rule (\w+):", text, re.MULTILINE))
        return rules & (DISTANT | SIMULATION), set(re.findall(r"figure=(\w+)", text))


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("workflow"))
    project.run()
    return project


def test_every_result_describes_itself(project):
    paths = list(project.results.rglob("*.nc"))
    assert len(paths) >= 14
    for path in paths:
        with xr.open_dataset(path) as data:
            assert {"format_version", "pecvel_version", "code_hash"} <= data.attrs.keys(), path
            assert json.loads(data.attrs["settings"]), path
            for name, variable in data.variables.items():
                assert "long_name" in variable.attrs, (path, name)
                assert "units" in variable.attrs or variable.dtype.kind in "UO", (path, name)


def test_every_figure_is_drawn_in_both_formats(project):
    for path in (project.results / "figures").glob("*.nc"):
        assert path.with_suffix(".pdf").read_bytes().startswith(b"%PDF")
        assert path.with_suffix(".png").read_bytes().startswith(b"\x89PNG")


def test_figure_5_has_the_widths_of_an_independent_full_size_run(project):
    figure = xr.load_dataset(project.results / "figures/fig5.nc")
    expected = {
        "observed_distance": (1.30, 0.05),
        "redshift": (0.96, 0.03),
        "wiener": (0.98, 0.05),
        "wiener_coupled": (0.97, 0.05),
        "wiener_as_printed": (1.5, 0.1),
    }
    truth = float(figure["sigma"].sel(field="true"))
    assert truth == pytest.approx(0.043, abs=0.002)
    for name, (ratio, tolerance) in expected.items():
        assert float(figure["sigma"].sel(field=name)) / truth == pytest.approx(ratio, abs=tolerance)
    np.testing.assert_allclose(figure["pdf"].integrate("gradient"), 1, atol=1e-3)
    assert json.loads(figure.attrs["settings"])["simulation"]["steps"] == 5


def test_the_snapshots_power_follows_halofit(project):
    figure = xr.load_dataset(project.results / "figures/validation.nc").sel(k=slice(0, 0.3))
    np.testing.assert_allclose(figure["power"], figure["halofit"], rtol=0.15)


@pytest.mark.parametrize(
    ("changes", "rules"),
    [
        ({}, set()),
        ({"ranks": 1}, set()),
        ({"tracer_density": {"densities": [1e-3]}}, {"tracer_density"}),
        ({"placement": {"smoothing": 15}}, DISTANT - {"catalog"}),
        ({"catalog": {"tracer_density": 1e-3}}, DISTANT - {"tracer_density"}),
        ({"catalog": {"distance_error": 5}}, DISTANT),
        ({"simulation": {"steps": 6}}, DISTANT | {"simulation", "validation"}),
        ({"seed": 2}, DISTANT | SIMULATION - {"linear_power"}),
    ],
    ids=str,
)
def test_a_setting_reruns_exactly_what_it_affects(project, changes, rules):
    assert project.pending(**changes)[0] == rules


@pytest.mark.parametrize(
    ("module", "rules", "figures"),
    [
        ("figures/fig5", set(), {"fig5"}),
        ("cli", set(), set()),
        ("mesh/spectra", {"validation"}, {"validation"}),
        (
            "fields/distant_filter",
            {"wiener", "fig4", "fig5", "tracer_density"},
            {"fig4", "fig5", "tracer_density"},
        ),
    ],
)
def test_an_edit_reruns_exactly_what_imports_it(project, module, rules, figures):
    path = project.code / f"workflow/src/pecvel/{module}.py"
    original = path.read_text()
    path.write_text(original + "EDITED = True\n")
    try:
        assert project.pending() == (rules, figures)
    finally:
        path.write_text(original)


def test_a_deleted_figure_is_redrawn_alone_and_alike(project):
    path = project.results / "figures/fig5.pdf"
    before = path.read_bytes()
    path.unlink()
    assert project.pending() == (set(), {"fig5"})
    project.run(path.relative_to(project.work))
    assert path.read_bytes() == before


def test_a_power_table_replaces_camb(project):
    write_power_table(project.work / "my power.txt")
    small = {"initial_conditions": {"particles": 16}, "cosmology": {"power_table": "my power.txt"}}
    project.run("results/table/figures/validation.png", run="table", **small)
    assert "halofit" not in xr.load_dataset(project.work / "results/table/figures/validation.nc")


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"simulation": {"stpes": 3}}, "did you mean 'steps'"),
        ({"cosmology": {"power_table": "small.yaml"}}, "no rows of numbers"),
        ({"initial_conditions": {"particles": 8192, "box": 8000}}, "GB of memory"),
    ],
)
def test_bad_input_is_refused_before_any_work(project, changes, cause):
    assert cause in project.run(check=refusal, run="refused", **changes)
    assert not (project.work / "results/refused").exists()
