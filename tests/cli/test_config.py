import pytest

from pecvel.config.files import as_typed
from pecvel.config.tree import Config, documented_yaml, read_file, simulation_config
from pecvel.errors import InputError
from support import ROOT


def test_the_shipped_file_is_the_generated_defaults():
    assert (ROOT / "config/config.yaml").read_text() == documented_yaml(Config())
    assert Config.parse(read_file(ROOT / "config/config.yaml")) == Config()


@pytest.mark.parametrize("path", sorted((ROOT / "config").glob("*.yaml")), ids=lambda p: p.name)
def test_shipped_files_are_valid(path):
    assert Config.parse(read_file(path)).run


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"simulation": {"step": 3}}, "simulation: unknown key 'step'; did you mean 'steps'"),
        ({"nonsense": 1}, "unknown key 'nonsense'; known keys"),
        ({"simulation": 5}, "must be a section"),
        ({"initial_conditions": {"particles": 33}}, "particles = 33: must be even; use 32 or 34"),
        ({"initial_conditions": {"box": float("nan")}}, "box = nan"),
        ({"initial_conditions": {"box": 10.0}}, "would erase a box"),
        ({"initial_conditions": {"box": 1e6}}, "need the linear power from"),
        ({"cosmology": {"h": 67.7}}, "cosmology.h = 67.7"),
        ({"cosmology": {"omega_m": 0.05, "h": 0.5}}, "exceed all matter"),
        ({"catalog": {"tracer_density": 1.0}}, r"0.134 \(every particle\)"),
        ({"ranks": 129}, "use at most 128"),
        ({"run": "../elsewhere"}, "plain folder name"),
    ],
)
def test_bad_settings_are_refused_with_the_cause(values, cause):
    with pytest.raises(InputError, match=cause):
        Config.parse(values).check_inputs()


def test_options_override_the_file_and_leave_the_rest():
    values = {"run": "x", "initial_conditions": {"particles": 64, "box": 50.0}}
    settings = simulation_config(values, {"particles": 16, "seed": 4})
    assert (settings.initial_conditions.particles, settings.initial_conditions.box) == (16, 50)
    assert settings.seed == 4


def parsed(tmp_path, text, encoding="utf-8"):
    (tmp_path / "a.yaml").write_bytes(text.encode(encoding))
    return Config.parse(read_file(tmp_path / "a.yaml"))


@pytest.mark.parametrize("name", ["010", "1.10", "1e3", "1_0", "12:30", "no", "2026-01-02", "7"])
def test_a_name_keeps_its_spelling(tmp_path, name):
    text = f"run: {name}\ncluster:\n  account: {name}\n  partition:\nseed: 10"
    settings = parsed(tmp_path, text)
    assert (settings.run, settings.cluster.account, settings.seed) == (name, name, 10)
    assert settings.cluster.partition is None
    numbers = {"run": 8, "cluster": {"account": 8}}
    assert as_typed(numbers, [tmp_path / "a.yaml"], [])["cluster"] == {"account": name}
    assert as_typed(numbers, [tmp_path / "a.yaml"], ["run=1.50"])["run"] == "1.50"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_file_may_be_saved_as_windows_does(tmp_path, encoding):
    assert parsed(tmp_path, "# 512³ – large\r\nrun: größe\r\n", encoding).run == "größe"
    assert parsed(tmp_path, "", encoding) == Config()


LAUGHS = "a0: &a0 [1]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(12))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("simulation: {steps: 3}\nseed: 1\nsimulation: {}", "'simulation' is on both line 1 and"),
        ("catalogs:\n  a: {path: x}\n  a: {path: y}", "'catalogs.a' is on both line 2 and line 3"),
        ("seed: 010", "seed: 010 as a decimal number"),
        ("cluster: {max_minutes: 4:00:00}", "cluster.max_minutes: 4:00:00 as a decimal"),
        ("seed: 2026-13-45", "not valid YAML"),
        ("seed: &a [*a]", "not valid YAML"),
        (LAUGHS, "aliases expand"),
        ("#" * 2**21, "over 1 MiB"),
    ],
    ids=lambda value: value[:30],
)
def test_a_file_that_yaml_would_misread_is_refused(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        parsed(tmp_path, text)


def test_merged_keys_may_be_overridden_and_json_may_hold_tabs(tmp_path):
    text = "catalogs:\n  a: &a {path: x, cell: 5}\n  b: {<<: *a, path: y}"
    entry = parsed(tmp_path, text).catalogs["b"]
    assert (entry.path, entry.cell) == ("y", 5)
    assert parsed(tmp_path, '{\n\t"seed":\t3\n}').seed == 3
