"""The page that maps equations to functions stays true."""

import re
from importlib import import_module
from pathlib import Path

from pecvel.fields.placements import PLACEMENTS

PAGE = (Path(__file__).parents[2] / "docs" / "equations.md").read_text(encoding="utf-8")


def test_example_shows_a_false_infall_only_at_measured_distances(capsys):
    exec(re.search(r"```python\n(.*?)```", PAGE, re.DOTALL).group(1), {})
    printed = re.findall(r"^(\w+) \[ *(\S+) +(\S+)\]$", capsys.readouterr().out, re.MULTILINE)
    flows = {name: (float(near), float(far)) for name, near, far in printed}
    assert flows["distance"][0] > 300
    assert flows["distance"][1] < -200
    assert max(map(abs, flows["redshift"])) < 40


def test_every_name_exists():
    rows = re.findall(r"\| `([\w.]+)` \| (`.*`) \|$", PAGE, re.MULTILINE)
    assert len(rows) > 30
    for module, names in rows:
        found = import_module(
            f"pecvel.{module}" if "." in module else f"pecvel.indicators.{module}"
        )
        assert set(re.findall(r"\w+", names)) <= vars(found).keys()
    assert all(f"| `{name}` | s − " in PAGE for name in PLACEMENTS)
