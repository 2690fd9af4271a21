"""Tables of targets as users have them, and the files that the command writes."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
import yaml
from astropy.table import Table

from pecvel import plot, predict
from pecvel.errors import InputError
from pecvel.prediction.export import write_prediction
from support import ROOT, pecvel, refusal, succeeds

TARGETS = """name,RA,Dec,z_helio,mass
2011fe,210.774,54.274,0.0008,1.5
=1+1,197.449,-23.384,0.0098,2
007,,10,0.02,3
süß,50,95,0.02,4
2020dec,60,10,,5
5635,70,-10,2.3,6
2011fe,210.774,54.274,0.0008,7
"""
NOTES = ["", "", "no position", "impossible position", "no redshift", "", ""]
PLACE = {"ra": [100.0], "dec": [10.0]}


@pytest.fixture(scope="module")
def targets(tmp_path_factory):
    (path := tmp_path_factory.mktemp("targets") / "targets.csv").write_text(TARGETS, "utf-8")
    return path


@pytest.fixture(scope="module")
def found(map_file, targets):
    return predict(map_file, targets, covariance=True, draws=2, keep=["mass"])


def test_every_row_stays_in_its_place_with_a_value_or_a_reason(found, mapped):
    assert list(found.note.values) == NOTES
    assert list(found.velocity.notnull()) == [not note for note in NOTES]
    np.testing.assert_allclose(np.diag(found.covariance), found.velocity_err**2)
    assert list(found.mass) == [1.5, 2, 3, 4, 5, 6, 7]
    alone = predict(mapped, {"ra": [197.449], "dec": [-23.384], "z_helio": [0.0098]})
    for name in ("velocity", "velocity_err", "z_cosmo", "distance"):
        assert float(found[name][1]) == pytest.approx(float(alone[name][0]), rel=1e-5)
    assert (found.z_cosmo[[0, 6]] > 0).all()


@pytest.mark.filterwarnings("ignore::astropy.units.UnitsWarning")
def test_each_format_holds_the_same_numbers_and_names(found, tmp_path):
    for suffix in ("csv", "ecsv", "fits", "nc"):
        write_prediction(found, path := tmp_path / f"out.{suffix}")
        back = {"csv": pd.read_csv, "nc": xr.load_dataset}.get(suffix, Table.read)(path)
        for name in ("velocity", "z_cosmo_err", "distance"):
            np.testing.assert_allclose(np.asarray(back[name]), found[name], rtol=1e-12)
        drawn = back["velocity_draw_2"] if suffix == "csv" else back["velocity_draws"][:, 1]
        np.testing.assert_allclose(np.asarray(drawn), found.velocity_draws[:, 1])
    names = pd.read_csv(tmp_path / "out.csv")["name"]
    assert list(names[:6]) == ["2011fe", "'=1+1", "'007", "süß", "'2020dec", "5635"]
    assert list(Table.read(tmp_path / "out.ecsv")["name"][1:4]) == ["=1+1", "007", "süß"]


def test_the_command_and_the_workflow_agree_with_python(found, map_file, targets, tmp_path):
    files = "--out", tmp_path / "out.csv", "--covariance", tmp_path / "cov.npy"
    printed = pecvel("predict", map_file, targets, *files)
    assert "4 of 7 predicted" in printed
    assert "impossible position: 1" in printed
    np.testing.assert_allclose(np.load(tmp_path / "cov.npy"), found.covariance)
    settings = {"predictions": {"mine": {"path": str(targets), "map": str(map_file)}}}
    (tmp_path / "mine.yaml").write_text(yaml.safe_dump(settings))
    made = "results/paper/predictions/mine/prediction.csv"
    succeeds("pecvel", "run", made, "--configfile=mine.yaml", cwd=tmp_path)
    assert (tmp_path / made).read_bytes() == (tmp_path / "out.csv").read_bytes()
    assert ".ecsv" in refusal("pecvel", "predict", map_file, targets, "--out", tmp_path / "a.txt")
    assert "targets.csv" in refusal("pecvel", "predict", map_file, targets, "--out", targets)
    assert targets.read_text("utf-8") == TARGETS
    assert len(plot(found).axes) == 4


@pytest.mark.parametrize(
    ("table", "options", "cause"),
    [
        ({"zHD": [0.02], "mu": [35.0]}, {}, "no redshift was found.*--from-distance"),
        ({"zHD": [0.02]}, {"columns": {"z_cmb": "zHD"}}, "already corrected for flows"),
        ({"z": [0.02], "mu": [35.0]}, {}, "does not say its redshift frame"),
        ({"z_cmb": [6000.0]}, {}, "declare it as cz_cmb"),
        ({"z_cmb": [np.nan]}, {}, "no row can be predicted"),
        ({"distance": [50.0]}, {}, r"\[Mpc/h\] for a comoving"),
        ({"z_cmb": [0.02]}, {"from_distance": True}, "no distance was found"),
        ({"z_cmb": [0.02]}, {"keep": ["host"]}, "no column 'host'"),
    ],
)
def test_what_is_unclear_is_refused(mapped, table, options, cause):
    with pytest.raises(InputError, match=cause):
        predict(mapped, PLACE | table, **options)


def test_what_is_no_map_or_too_large_is_refused(mapped, galaxies):
    with pytest.raises(InputError, match="not a map"):
        predict(galaxies, PLACE | {"z_cmb": [0.02]})
    many = {name: np.full(20_001, 40.0) for name in ("ra", "dec", "cz_cmb")}
    with pytest.raises(InputError, match="limit of 20,000"):
        predict(mapped, many, covariance=True)


def test_a_map_without_its_problem_predicts_from_its_objects(mapped, unseen):
    from pecvel.fields.wiener.stored import without_problem

    old = xr.load_dataset(ROOT / "tests/released/map.nc")
    own = predict(old, old[["glon", "glat", "cz_cmb"]], covariance=True)
    assert own.objects_left_out == 40
    assert not own.flow_velocity.any()
    table = {"glon": old.glon, "glat": old.glat, "distance[Mpc/h]": old.redshift_distance}
    at = predict(old, table, leave_out=False)
    assert np.corrcoef(at.velocity, old.flow_velocity)[0, 1] > 0.9

    table = {name: unseen[name][:200] for name in ("glon", "glat", "cz_cmb")}
    new, restated = (predict(each, table) for each in (mapped, without_problem(mapped)))
    assert (new.velocity - restated.velocity).std() < 0.25 * new.velocity.std()
    np.testing.assert_allclose(new.velocity_err.mean(), restated.velocity_err.mean(), rtol=0.05)
