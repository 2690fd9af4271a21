"""The lists of the workflow's targets, in `pecvel run --help` and in the manual."""

import re

from support import ROOT, succeeds

RULES = {
    name: body
    for path in [ROOT / "Snakefile", *ROOT.glob("workflow/rules/*.smk")]
    for name, body in re.findall(r"^rule (\w+):\n((?: .*\n)+)", path.read_text("utf-8"), re.M)
}


def outputs(rule):
    """The text of a rule's `output`, which is empty if it only gathers the files of others."""
    return "".join(re.findall(r"^    output:\n((?: {8}.*\n)+)", RULES[rule], re.M))


def test_the_help_and_the_manual_name_every_target_and_no_other():
    said = succeeds("pecvel", "run", "--help").stdout
    listed = re.findall(r"^ {4}([a-z]\w*) ", re.search(r"(?s)Targets.*?\n\n", said)[0], re.M)
    assert set(listed) <= set(RULES)
    assert {rule for rule in RULES if not outputs(rule)} <= set(listed)
    # Snakemake cannot be asked for a rule by name if its files have wildcards.
    assert not [rule for rule in listed if "{" in outputs(rule)]
    (default,) = (rule for rule, body in RULES.items() if "default_target: True" in body)
    assert re.findall(r"^ {4}(\w+) .*the default$", said, re.M) == [default]

    page = (ROOT / "docs/workflow.md").read_text("utf-8")
    cells = re.findall(r"^\| (.*?) \|", re.search(r"(?s)## Targets.*?\n## ", page)[0], re.M)
    assert sorted(re.findall(r"`(\w+)`", "".join(cells))) == sorted(listed)
