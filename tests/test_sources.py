import os
import shutil
import sys

from pecvel.sources import import_closure
from support import ROOT, succeeds

STAGES = {
    f"pecvel.stages.{path.stem}"
    for path in (ROOT / "workflow/src/pecvel/stages").glob("[a-z]*.py")
    if path.stem != "base"
}


def test_a_closure_follows_imports_inside_functions_and_no_others():
    closure = import_closure("pecvel.stages.simulation")
    assert {"pecvel.mesh.lanes", "pecvel.cosmology.growth"} <= closure
    assert not {"pecvel.simulation.lpt", "pecvel.cosmology.boltzmann"} & closure


def test_no_stage_depends_on_another_or_on_drawing():
    for stage in STAGES:
        closure = import_closure(stage)
        assert closure & STAGES == {stage}
        assert not [name for name in closure if name.startswith("pecvel.figures")]


def test_settings_and_help_load_nothing_heavy():
    code = "import sys, pecvel.cli, pecvel.config, pecvel.resources; print(*sys.modules)"
    loaded = set(succeeds(sys.executable, "-c", code).stdout.split())
    assert not loaded & {"mpi4py", "numba", "xarray", "scipy", "matplotlib"}


def test_editing_a_callee_in_another_file_recompiles_a_cached_kernel(tmp_path):
    package = tmp_path / "pecvel"
    package.mkdir()
    for name in ("__init__", "jit", "sources"):
        shutil.copy(ROOT / f"workflow/src/pecvel/{name}.py", package)
    (package / "caller.py").write_text(
        "from pecvel.callee import value\nfrom pecvel.jit import kernel\n"
        "@kernel\ndef call(): return value()\n"
        "print(call(), sum(call.stats.cache_hits.values()))"
    )

    def run(value):
        source = f"from pecvel.jit import inline\n@inline\ndef value(): return {value}\n"
        (package / "callee.py").write_text(source)
        environment = os.environ | {"PYTHONPATH": str(tmp_path)}
        return succeeds(sys.executable, "-c", "import pecvel.caller", env=environment).stdout

    assert [run(1), run(1), run(22)] == ["1 0\n", "1 1\n", "22 0\n"]
