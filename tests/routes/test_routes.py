"""The quick workflow by every route, against this environment's results: `make check-routes`."""

import os
import shutil
import subprocess
import sys

import pytest
import xarray as xr

import slurm
from project import SAME_CAMB, Project, differences
from support import BIN, OBEDIENT

QUICK = {"run": "quick", "ranks": 2}
ARGUMENTS = ("--cores", 2, "--configfile", "config/quick.yaml", "--config", "ranks=2")
TOLERANCE = 1e-3
"""Of each variable's rms difference over its rms, between environments."""


def shell(*line, **options):
    result = subprocess.run(list(map(str, line)), capture_output=True, text=True, **options)
    assert result.returncode == 0, (result.stdout + result.stderr)[-5000:]
    return result.stdout


def program(name):
    return shutil.which(name) or pytest.skip(f"{name} is not on PATH")


@pytest.fixture(scope="module")
def reference(source):
    project = Project(source, source.with_name("reference"), QUICK)
    project.run()
    return project


def assert_agrees(work, reference):
    found = differences(work / "results/quick", reference.results)
    print("\nlargest differences:", sorted(found.items(), key=lambda item: -item[1])[:5])
    assert {name: gap for name, gap in found.items() if not gap <= TOLERANCE} == {}
    for path in reference.results.rglob("*.png"):
        assert (work / path.relative_to(reference.work)).is_file()


def use_installed(prefix, work, reference):
    """Run the workflow and a reconstruction from the read-only, unactivated `prefix`."""
    work.mkdir(exist_ok=True)
    shell("chmod", "-R", "a-w", prefix)
    pecvel = (*OBEDIENT, prefix / "bin/pecvel")
    # Only what says how to compute on this processor is kept of our own environment.
    kept = {key: value for key, value in os.environ.items() if key.startswith("OPENBLAS")}
    options = {"cwd": work, "env": kept | {"PATH": os.defpath, "HOME": str(work)}}
    try:
        shell(*pecvel, "run", *ARGUMENTS, **options)
        table = next(work.glob("results/quick/mocks/*/*.csv"))
        small = ("--cell", 8, "--realizations", 2, "--folds", 0)
        shell(*pecvel, "reconstruct", table, *small, "--out", "map.nc", **options)
        shell(*pecvel, "run", *ARGUMENTS, "--report", "report.html", **options)
    finally:
        shell("chmod", "-R", "u+w", prefix)
    assert xr.load_dataset(work / "map.nc")["velocity"].std() > 10
    assert any(work.glob(".cache/numba/**/*.nbc"))
    assert not any(prefix.glob("lib/*/site-packages/pecvel/**/*.nbc"))
    assert_agrees(work, reference)


def pip_install(prefix, *requirements):
    shell(sys.executable, "-m", "venv", prefix)
    shell(prefix / "bin/pip", "install", SAME_CAMB, *requirements)
    return prefix


def test_wheel(source, reference, tmp_path):
    # By way of the source archive, so that it is complete too.
    shell(BIN / "hatchling", "build", "-t", "sdist", "-d", tmp_path, cwd=source)
    shell(BIN / "pip", "wheel", "--no-deps", "-w", tmp_path, *tmp_path.glob("*.tar.gz"))
    prefix = pip_install(tmp_path / "venv", f"{next(tmp_path.glob('*.whl'))}[mpich]")
    use_installed(prefix, tmp_path / "work", reference)


def test_git_url(source, reference, tmp_path):
    clone = shutil.copytree(source, tmp_path / "clone")
    git = (program("git"), "-C", clone, "-c", "user.name=test", "-c", "user.email=test@localhost")
    for step in (["init"], ["add", "."], ["commit", "-m", "Test"]):
        shell(*git, *step)
    prefix = pip_install(tmp_path / "venv", f"git+{clone.as_uri()}", "mpich")
    use_installed(prefix, tmp_path / "work", reference)


def test_conda_lock(source, reference, tmp_path):
    prefix, lock = tmp_path / "environment", source / "envs/environment.lock.yaml"
    # Copies, as links to the package cache would share its permissions.
    shell(program("micromamba"), "create", "--yes", "--always-copy", "-p", prefix, "-f", lock)
    shell(prefix / "bin/pip", "install", "--no-deps", "--no-build-isolation", source)
    use_installed(prefix, tmp_path / "work", reference)


def test_conda_for_each_job(source, reference, tmp_path):
    program("conda")
    project = Project(source, tmp_path / "work", QUICK)
    project.environment["CONDA_CHANNELS"] = "conda-forge"
    project.run("--sdm", "conda")
    # Python notes the files that it imports, and a job's log keeps them.
    project.environment["PYTHONVERBOSE"] = "1"
    project.run("results/quick/toy.nc", "--force", "--sdm", "conda")
    imports = (project.results / "logs/toy.log").read_text()
    assert str(project.work / ".snakemake/conda") in imports
    assert str(BIN.parent / "lib") not in imports
    assert_agrees(project.work, reference)


def test_slurm(source, reference, tmp_path):
    project = Project(source, tmp_path / "work", QUICK)
    with slurm.running() as cluster:
        project.environment |= cluster.environment
        project.run(*slurm.PROFILE)
    assert differences(project.results, reference.results) == {}


def test_report_in_a_browser(reference, tmp_path):
    reference.run("--report", "report.html")
    browser = (program("chromium"), "--headless", "--no-sandbox", f"--user-data-dir={tmp_path}")
    page = shell(*browser, "--dump-dom", (reference.work / "report.html").as_uri())
    shown = "".join(part.partition("<script")[0] for part in page.split("</script>"))
    assert shown.count("<figcaption>") == len(list(reference.results.rglob("*.png")))
    assert "<th>verdict</th>" in shown
    assert "<h1>Provenance</h1>" in shown
