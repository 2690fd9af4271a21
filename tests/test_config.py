import pytest

from pecvel.config import Config, documented_yaml, read_file, simulation_config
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
