"""The whole workflow, small, from a copy of the project whose code the tests may edit."""

import base64
import html
import json
import re

import numpy as np
import pytest
import xarray as xr
import yaml

from pecvel.core.sources import docstring
from project import DISTANT, SIMULATION, rules_in, stamps
from support import ROOT, assert_described, refusal, write_power_table


def test_every_result_describes_itself(project):
    paths = list(project.results.rglob("*.nc"))
    assert len(paths) >= 14
    for path in paths:
        with xr.open_dataset(path) as data:
            assert {"format_version", "pecvel_version", "code_hash"} <= data.attrs.keys(), path
            assert json.loads(data.attrs["settings"]), path
            assert_described(data)


def test_the_files_and_variables_of_the_first_release_are_written(project):
    shown = yaml.safe_load((ROOT / "tests/released/interface.yaml").read_text())
    assert [name for name in shown["files"].split() if not (project.results / name).exists()] == []
    for name, variables in shown["workflow"].items():
        with xr.open_dataset(project.results / name) as result:
            assert set(variables.split()) <= result.variables.keys(), name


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


def test_a_second_run_does_nothing_wherever_it_runs(project):
    cluster = {"launcher": "mpirun", "partition": "long", "max_minutes": 60}
    assert "Nothing to be done" in project.plan(ranks=1, checkpoint_minutes=1, cluster=cluster)


def test_the_particle_files_can_be_deleted_until_something_needs_them(project, tmp_path):
    paths = [project.results / f"{name}.nc" for name in ("initial_conditions", "snapshot")]
    moved = {path.rename(tmp_path / path.name): path for path in paths}
    try:
        assert "Nothing to be done" in project.plan()
        assert "simulation" in project.pending(catalog={"distance_error": 5})[0]
        assert "simulation" in project.pending(simulation={"steps": 6})[0]
    finally:
        for source, path in moved.items():
            source.rename(path)


def test_the_report_holds_every_figure_and_caption_the_claims_and_the_provenance(project):
    project.run("--report", "report.html")
    page = (project.work / "report.html").read_text()
    for path in (project.results / "figures").glob("*.png"):
        assert f"(figures/{path.stem})</figcaption>" in page
        assert base64.b64encode(path.read_bytes()).decode() in page.replace("\\n", "")
        home = {"survey_maps": "mocks", "validation": "simulation"}.get(path.stem, "paper")
        caption = html.escape(docstring(f"pecvel.{home}.figures.{path.stem}"))
        assert json.dumps(caption)[1:-1] in page
    with xr.open_dataset(project.results / "claims.nc") as claims:
        assert page.count("<tr>") > claims.sizes["claim"]
        assert f"<td>{claims.attrs['code_hash']}</td>" in page


@pytest.mark.parametrize(
    ("changes", "rules"),
    [
        ({"tracer_density": {"densities": [1e-3]}}, {"tracer_density"}),
        ({"placement": {"smoothing": 15}}, DISTANT - {"catalog"}),
        ({"catalog": {"tracer_density": 1e-3}}, DISTANT - {"tracer_density"}),
        ({"catalog": {"distance_error": 5}}, DISTANT),
        ({"simulation": {"steps": 6}}, DISTANT | {"simulation", "validation"}),
        ({"seed": 2}, DISTANT | SIMULATION - {"linear_power"}),
    ],
    ids=lambda value: str(sorted(value) if isinstance(value, set) else value),
)
def test_a_setting_reruns_exactly_what_it_affects(project, changes, rules):
    assert project.pending(**changes)[0] == rules


@pytest.mark.parametrize(
    ("module", "rules", "figures"),
    [
        ("paper/figures/fig5", set(), {"fig5"}),
        ("cli/main", set(), set()),
        ("mesh/spectra", {"validation"}, {"validation", "survey_maps"}),
        (
            "paper/distant/filters",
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
    result = project.run()
    assert rules_in(result.stdout + result.stderr) == {"draw", "all"}
    assert re.findall(r"figure=(\w+)", result.stdout + result.stderr) == ["fig5"]
    assert path.read_bytes() == before


def test_another_run_with_a_power_table_leaves_the_first_alone(project):
    before = stamps(project.results)
    write_power_table(project.work / "my power.txt")
    small = {"initial_conditions": {"particles": 16}, "cosmology": {"power_table": "my power.txt"}}
    project.run("results/table/figures/validation.png", run="table", **small)
    assert "halofit" not in xr.load_dataset(project.work / "results/table/figures/validation.nc")
    assert stamps(project.results) == before


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"simulation": {"stpes": 3}}, "did you mean 'steps'"),
        ({"cluster": {"max_minutes": 10}}, "before their first checkpoint"),
        ({"cosmology": {"power_table": "small.yaml"}}, "no rows of numbers"),
        ({"initial_conditions": {"particles": 8192, "box": 8000}}, "GB of memory"),
    ],
)
def test_bad_input_is_refused_before_any_work(project, changes, cause):
    assert cause in project.run(check=refusal, run="refused", **changes)
    assert not (project.work / "results/refused").exists()
