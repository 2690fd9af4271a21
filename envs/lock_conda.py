"""Solve environment.yaml with micromamba, and write environment.lock.yaml without addresses."""

import json
import subprocess
import tempfile
from pathlib import Path

HERE = Path(__file__).parent
HEADER = """\
# The exact conda environment for linux-64. `make lock` writes it from environment.yaml.
name: pecvel
channels:
  - conda-forge
dependencies:
"""


def pins(prefix: Path) -> list[str]:
    """The lines of YAML that name every package of the environment at `prefix`."""
    records = [json.loads(path.read_bytes()) for path in (prefix / "conda-meta").glob("*.json")]
    conda = sorted(f"  - {r['name']}={r['version']}={r['build']}" for r in records)
    owned = {name for record in records for name in record["files"]}
    pip = sorted(
        "      - {}=={}".format(*folder.stem.split("-"))
        # A set, because conda links lib/python3.1 to lib/python3.11.
        for folder in {path.resolve() for path in prefix.glob("lib/*/site-packages/*.dist-info")}
        if str(folder.relative_to(prefix) / "METADATA") not in owned
    )
    return [*conda, "  - pip:", *pip]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        prefix = Path(scratch).resolve() / "environment"
        create = ["micromamba", "create", "--yes", "--quiet", "--prefix", prefix]
        subprocess.run([*create, "--file", HERE / "environment.yaml"], check=True)
        (HERE / "environment.lock.yaml").write_text(HEADER + "\n".join(pins(prefix)) + "\n")
