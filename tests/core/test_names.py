import ast
from collections import defaultdict

from support import ROOT

SOURCE = ROOT / "workflow/src/pecvel"


def test_no_two_classes_share_a_name():
    homes = defaultdict(list)
    for path in SOURCE.rglob("*.py"):
        # Each module of pecvel.stages has a `Settings`, which is named through its module.
        exempt = "Settings" if path.parent.name == "stages" else None
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ClassDef) and node.name != exempt:
                homes[node.name].append(str(path.relative_to(SOURCE)))
    assert len(homes) > 100
    assert {name: paths for name, paths in homes.items() if len(paths) > 1} == {}
