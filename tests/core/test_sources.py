import os
import shutil
import sys

import pytest

from pecvel.core.sources import import_closure
from support import ROOT, succeeds

STAGES = {
    f"pecvel.stages.{path.stem}"
    for path in (ROOT / "workflow/src/pecvel/stages").glob("[a-z]*.py")
    if "\n@stage\n" in path.read_text()
}


def test_a_closure_follows_imports_inside_functions_and_no_others():
    closure = import_closure("pecvel.stages.simulation")
    assert {"pecvel.mesh.lanes", "pecvel.cosmology.growth"} <= closure
    assert not {"pecvel.simulation.initial", "pecvel.cosmology.boltzmann"} & closure


def test_no_stage_depends_on_another_or_on_drawing():
    for stage in STAGES:
        closure = import_closure(stage)
        assert closure & STAGES == {stage}
        assert not [name for name in closure if ".figures" in name]


def test_no_stamped_function_depends_on_drawing_or_on_the_shell():
    source = ROOT / "workflow/src"
    stamped = [path for path in source.rglob("*.py") if "\n@stamped(" in path.read_text()]
    assert len(stamped) >= 8
    for path in stamped:
        closure = import_closure(".".join(path.relative_to(source).with_suffix("").parts))
        parts = {part for name in closure for part in name.split(".")}
        assert not parts & {"figures", "style", "plot", "cli", "config", "calls"}, path


def test_settings_and_help_load_nothing_heavy():
    code = "import sys, pecvel.cli.main, pecvel.config.tree, pecvel.resources"
    code += "; pecvel.cli.main.commands.list_commands(None); print(*sys.modules)"
    loaded = set(succeeds(sys.executable, "-c", code).stdout.split())
    assert not loaded & {"mpi4py", "numba", "xarray", "scipy", "matplotlib"}


@pytest.fixture
def package(tmp_path):
    package = tmp_path / "pecvel"
    (package / "core").mkdir(parents=True)
    (package / "__init__.py").touch()
    for name in ("__init__", "jit", "sources"):
        shutil.copy(ROOT / f"workflow/src/pecvel/core/{name}.py", package / "core")
    (package / "caller.py").write_text(
        "from pecvel.callee import value\nfrom pecvel.core.jit import kernel\n"
        "@kernel\ndef call(): return value()\n"
        "print(call(), sum(call.stats.cache_hits.values()))"
    )
    return package


def call(package, value, **variables):
    """What a kernel whose callee returns `value` gives, and how often it came from the cache."""
    source = f"from pecvel.core.jit import inline\n@inline\ndef value(): return {value}\n"
    (package / "callee.py").write_text(source)
    environment = os.environ | {"PYTHONPATH": str(package.parent)} | variables
    return succeeds(sys.executable, "-c", "import pecvel.caller", env=environment).stdout


def test_editing_a_callee_in_another_file_recompiles_a_cached_kernel(package):
    assert [call(package, value) for value in (1, 1, 22)] == ["1 0\n", "1 1\n", "22 0\n"]


def test_kernels_run_where_no_cache_can_be_written(package):
    # Files where the folders should be, as permissions would not stop root.
    (package / "__pycache__").touch()
    nowhere = dict.fromkeys(("HOME", "XDG_CACHE_HOME"), str(package / "__pycache__"))
    assert [call(package, 1, **nowhere), call(package, 1, **nowhere)] == ["1 0\n"] * 2


def test_editing_a_data_file_changes_the_hash_of_the_module_that_names_it(package):
    (package / "reader.py").write_text("NAME = 'table.toml'")
    modules = ["pecvel.reader", "pecvel.core.jit"]
    code = f"from pecvel.core.sources import *; print(*map(code_hash, {modules}))"

    def hashes(text):
        (package / "table.toml").write_text(text)
        return succeeds(sys.executable, "-c", code, cwd=package.parent).stdout.split()

    before, after = hashes("a = 1"), hashes("a = 2")
    assert before[0] != after[0]
    assert before[1] == after[1]


LAZY = """
from typing import TYPE_CHECKING
from pecvel.core.sources import lazily
from . import always
if TYPE_CHECKING:
    from .first import one
    from pecvel.job.second import two
__getattr__ = lazily(__name__)
"""


@pytest.mark.parametrize(
    ("statement", "reached"),
    [
        ("from pecvel.job import one", {"first", "below"}),
        ("from .job import two", {"second"}),
        ("from .job.second import two", {"second"}),
        ("from pecvel import job; job.one, job.two", {"first", "below", "second"}),
        ("import pecvel.job.below", {"below"}),
    ],
)
def test_a_closure_holds_just_what_python_runs_behind_a_package(package, statement, reached):
    (package / "user.py").write_text(statement)
    (package / "job").mkdir()
    first = "from ..job import below\none = 1"
    files = {"__init__": LAZY, "always": "", "first": first, "second": "two = 2", "below": ""}
    for name, text in files.items():
        (package / f"job/{name}.py").write_text(text)
    code = (
        "import sys, pecvel.user, pecvel.core.sources as s; print(*s.import_closure('pecvel.user'))"
        "; print(*(name for name in sys.modules if name.startswith('pecvel')))"
    )
    lines = succeeds(sys.executable, "-c", code, cwd=package.parent).stdout
    found, run = (set(line.split()) for line in lines.splitlines())
    assert found == run
    assert {name.removeprefix("pecvel.job.") for name in found} & files.keys() == {
        "always",
        *reached,
    }


RACE = """
import multiprocessing, os, sys, time
from pecvel.twice import twice

def compile_for(value, delays):
    def replace(source, target, real=os.replace):
        if len(delays) == 2:
            together.wait()
        time.sleep(delays.pop(0))
        real(source, target)
    os.replace = replace
    twice(value)

if sys.argv[1] == "cold":
    # Both have found the cache empty. One then writes its first file last, the other its second.
    context = multiprocessing.get_context("fork")
    together = context.Barrier(2)
    for job in ((1.25, [0.2, 0]), (3, [0, 0.5])):
        context.Process(target=compile_for, args=job).start()
else:
    print(twice(1.25), twice(3), sum(twice.stats.cache_hits.values()))
"""


def test_ranks_that_fill_a_cold_cache_at_once_each_leave_their_own_code(package):
    source = "from pecvel.core.jit import kernel\n@kernel\ndef twice(x): return 2 * x\n"
    (package / "twice.py").write_text(source)
    succeeds(sys.executable, "-c", RACE, "cold", cwd=package.parent)
    assert succeeds(sys.executable, "-c", RACE, "warm", cwd=package.parent).stdout == "2.5 6 2\n"
