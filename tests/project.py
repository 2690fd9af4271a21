"""The workflow as a user runs it, from a copy of the project whose code the tests may edit."""

import os
import re
import shutil
from importlib.metadata import version

import numpy as np
import xarray as xr
import yaml

from support import ROOT, periodic, succeeds

SAME_CAMB = f"camb=={version('camb')}"
"""For another environment to be compared with ours: each version has its own spectrum."""
RUN = "a run's $name; (1)"
SMALL = {
    "run": RUN,
    "ranks": 2,
    "initial_conditions": {"particles": 96, "box": 300.0, "fixed_amplitude": True},
    "simulation": {"steps": 5},
    "placement": {"mesh": 48},
    "fig6": {"steps": 5000},
}
DISTANT = {"catalog", "placement", "wiener", "fig4", "fig5", "tracer_density"}
SIMULATION = {"linear_power", "initial_conditions", "simulation", "validation"}


def copy_source(folder):
    """The files from which the package is built and run."""
    for name in ("workflow", "config", "profiles", "envs"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("Snakefile", "pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, folder)
    return folder


class Project:
    """A folder `work` in which `code` runs the quick workflow, with `settings` on top."""

    def __init__(self, code, work, settings=SMALL):
        self.code, self.work, self.settings = code, work, settings
        self.results = work / "results" / settings["run"]
        self.environment = os.environ | {"PYTHONPATH": str(code / "workflow/src")}
        work.mkdir()

    def run(self, *arguments, check=succeeds, **changes):
        settings = self.settings | {
            key: self.settings.get(key, {}) | value if isinstance(value, dict) else value
            for key, value in changes.items()
        }
        (self.work / "small.yaml").write_text(yaml.safe_dump(settings))
        line = ("run", *arguments, "--cores", 2, "--configfile", "config/quick.yaml", "small.yaml")
        return check("pecvel", *line, cwd=self.work, env=self.environment)

    def plan(self, *arguments, **changes):
        """What a dry run prints."""
        result = self.run(*arguments, "--dry-run", **changes)
        return result.stdout + result.stderr

    def pending(self, *arguments, **changes):
        """The rules of the simulation and section 7.1 that would run, and the figures redrawn."""
        text = self.plan(*arguments, **changes)
        figures = set(re.findall(r"figure=(\w+)", text))
        return rules_in(text) & (DISTANT | SIMULATION), figures


def rules_in(log):
    """The rules whose jobs a Snakemake log announces."""
    return set(re.findall(r"^ *(?:local)?rule (\w+):", log, re.MULTILINE))


def stamps(folder):
    """When each file under `folder` was last written."""
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*") if path.is_file()}


def differences(results, reference):
    """For each variable that is not identical in two runs, its rms difference over its rms."""
    names = sorted(path.relative_to(reference) for path in reference.rglob("*.nc"))
    assert names
    assert names == sorted(path.relative_to(results) for path in results.rglob("*.nc"))
    found = {}
    for name in names:
        ours, theirs = (xr.load_dataset(folder / name) for folder in (results, reference))
        assert ours.variables.keys() == theirs.variables.keys(), name
        for key, variable in theirs.variables.items():
            if not variable.equals(ours.variables[key]):
                found[f"{name}:{key}"] = _difference(ours, theirs, key)
    return found


def _difference(ours, theirs, key):
    a, b = ours[key].values, theirs[key].values
    if a.shape != b.shape or a.dtype.kind not in "iuf" or (np.isnan(a) != np.isnan(b)).any():
        return np.inf
    if "id" in theirs and ours[key].dims[:1] == ours["id"].dims:
        a, b = a[np.argsort(ours["id"].values)], b[np.argsort(theirs["id"].values)]
    gap = a.astype(float) - b
    if "box" in theirs.attrs and theirs[key].attrs.get("units") == "Mpc/h":
        gap = periodic(gap, theirs.attrs["box"])
    return float(np.sqrt(np.nanmean(gap**2) / np.nanmean(b.astype(float) ** 2)))
