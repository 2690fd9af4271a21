import gzip

import numpy as np
import pytest
import xarray as xr
from astropy.cosmology import FlatLambdaCDM
from astropy.table import MaskedColumn, Table
from hypothesis import given
from hypothesis import strategies as st

from pecvel.catalogs.dropped import dropped_rows
from pecvel.catalogs.export import write_csv
from pecvel.catalogs.preparation import prepare
from pecvel.catalogs.reading.catalog import read_catalog
from pecvel.catalogs.schema import make_catalog, variable
from pecvel.core import storage
from pecvel.core.tables import source
from pecvel.core.units import LIGHT
from pecvel.cosmology.frames import change_frame, galactic_from_equatorial
from pecvel.errors import InputError
from sky import public, solar_doppler

HEADER = "glon,glat,cz_cmb,mu,mu_err\n"
ROWS = "10.5,-20.25,3000,33.1,0.4\n200,45,7000,34.9,0.3\n310,5,12000,36.0,0.5\n"
CSV = HEADER + ROWS
TSV = CSV.replace(",", "\t")
VIZIER = "#RESOURCE=x\n#Column\tglon\tglat\n\n" + TSV.replace(
    "\n", "\ndeg\tdeg\tkm/s\tmag\tmag\n---\t---\t---\t---\t---\n", 1
)
WRAPPED = f"<VOTABLE>\n<TABLE><DATA><CSV><![CDATA[\n{CSV}]]></CSV></DATA></TABLE>\n</VOTABLE>\n"


def assert_sample(catalog):
    found = [catalog[name].values for name in HEADER.strip().split(",")]
    np.testing.assert_allclose(found, np.loadtxt(ROWS.splitlines(), delimiter=",").T, rtol=1e-12)


@pytest.mark.parametrize(
    "content",
    [
        CSV,
        TSV,
        VIZIER,
        WRAPPED,
        gzip.compress(CSV.encode(), mtime=0),
        "\ufeff" + CSV.upper().replace("\n", "\r\n"),
        "# glon and glat are in degrees\n# " + CSV.replace(",", "   "),
        "My survey\n\n" + CSV.replace(",", ";").replace(".", ",") + ";;;;\n",
        (CSV + "1,2, N/A ,33,\n").replace(",", ";").replace(".", ",").replace("-", "−"),
        CSV.replace("12000", '"12,000"').replace("-", "−"),
        CSV.replace("cz_cmb", "cz_cmb [m/s]").replace("000,", "000000,"),
    ],
    ids=range(11),
)
def test_text_as_people_write_it(read, content):
    assert_sample(read(content))


@pytest.mark.parametrize("kind", ["fits", "votable", "ascii.ecsv", "ascii.mrt"])
def test_astropy_formats_with_masks_and_their_cut_off_copies(tmp_path, read, kind):
    table = Table.read(CSV + "1,1,5000,34,0.2\n", format="ascii.csv")
    table["mu"] = MaskedColumn(table["mu"], mask=[0, 0, 0, 1])
    table["survey"] = ["a", "b", "a", "b"]
    table.write(tmp_path / "whole", format=kind)
    catalog = read_catalog(tmp_path / "whole")
    assert_sample(catalog)
    assert list(catalog.survey) == ["a", "b", "a"]
    assert dropped_rows(catalog) == {"missing distance": 1}
    with pytest.raises(InputError, match="cut off"):
        read((tmp_path / "whole").read_bytes()[: -2800 if kind == "fits" else -12])


def test_netcdf_is_returned_as_it_is(tmp_path):
    mock = make_catalog(glon=[1.0], glat=2.0, true_velocity=3.0)
    storage.write(mock, tmp_path / "mock.nc")
    xr.testing.assert_equal(read_catalog(tmp_path / "mock.nc"), mock)


@pytest.mark.parametrize(
    "content",
    [
        "ra,dec,cz_helio\n12:30:00,-00:30:00,900\n",
        "RAJ2000,DEJ2000,cz_helio\n12h30m00s,-0d30m00s,900\n",
        "ra[h],dec,cz_helio\n12.5,-0.5,900\n",
        "RAh,RAm,RAs,DE-,DEd,DEm,DEs,cz_helio\n12,30,0.0,-,0,30,0,900\n",
    ],
)
def test_positions_and_frame(read, content):
    catalog, sky = read(content), galactic_from_equatorial(187.5, -0.5)
    found = [catalog[name].item() for name in ("glon", "glat", "cz_cmb")]
    assert found == pytest.approx([*sky, change_frame(900, *sky, "helio")])


def test_luminosity_distances(read):
    catalog = read("glon,glat,z_cmb,distance,distance_err\n1,2,0.025,100,10\n")
    assert (catalog.mu.item(), catalog.mu_err.item()) == pytest.approx((35, 0.5 / np.log(10)))


def test_log_ratios_without_a_header(read):
    mapping = {"glon": 1, "glat": "2", "z_cmb": 3, "log_ratio": 4, "log_ratio_err": "col5"}
    catalog = read("1 2 NA NA NA\n1 2 0.05 0.1 0.08\n1 2 -0.001 0.1 0.08\n", columns=mapping)
    expected = FlatLambdaCDM(67.66, 0.3111).distmod(0.05).value - 0.5
    expected += 5 * np.log10(solar_doppler(1, 2))
    assert (catalog.mu.item(), catalog.mu_err.item()) == pytest.approx((expected, 0.4))
    assert sum(dropped_rows(catalog).values()) == 2


def test_a_row_of_units_is_not_the_header(read):
    text = "glon;glat;cz_cmb;a;b;c;d\ndeg;deg;km/s;mag;mag;mag;mag\n1;2;900;4;5;6;7\n"
    assert read(text).cz_cmb.item() == 900


def test_labels(read):
    catalog = read('"# id",group,glon,glat,cz_cmb\n007,"1,200",1,2,900\n8,5,1,3,900\n')
    assert (list(catalog.id), list(catalog.group)) == (["007", "8"], [1200, 5])


def test_mapping_overrides_a_recognised_preset(read):
    text = "1PGC,DMzp,e_DMzp,V3k,Vh,GLON,GLAT\n7,34,0.4,5000,4000,1,2\n"
    assert read(text).preset == "cf4-groups"
    assert read(text).cz_cmb.item() == 5000
    assert read(text, columns={"cz_helio": "vh"}).cz_cmb == change_frame(4000, 1, 2, "helio")
    with pytest.raises(InputError, match="unknown preset"):
        read(text, preset="cf5")


def test_codes_never_become_data(read):
    bad = ["-99,5,3000,33,0.4", "1,2,-9999,33,0.4", "1,2,0,36,0.4", "1,2,3000,99.99,0.4"]
    bad += ["1,2,3000,NA,0.4", "1,2,3000,33,-9.99", "#1,2,3000,33,0.4", *["1,2,9999,35,0.4"] * 3]
    catalog = read(CSV + "\n".join(bad) + "\n5,5,-99,25,0.1\n")
    assert list(catalog.row) == [1, 2, 3, 13]
    assert dropped_rows(catalog) == {
        "commented out": 1,
        "missing position": 1,
        "missing redshift": 5,
        "missing distance": 2,
        "missing distance error": 1,
    }


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        (HEADER, "no rows"),
        ("version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
        (VIZIER + "#INFO\tQUERY_STATUS=OVERFLOW\n", "truncated"),
        (WRAPPED[:-12], "cut off"),
        (CSV[:-10], "cut off: row 3"),
        (HEADER + "1,2,3000,33,0.45\n" * 8 + "1,2,3000,33,0.4", "cut off: row 9"),
        (gzip.compress(CSV.encode(), mtime=0)[:-9], "cut off"),
        (bytes(range(256)), "binary data"),
        (CSV.replace("cz_cmb", "cz"), "--column cz_helio=cz"),
        (CSV.replace("cz_cmb", "z"), "--column z_cmb=z"),
        (CSV.replace(",45,", ",95,"), r"row 2 \(line 3\).*beyond 90"),
        (CSV.replace("0.3", "0"), "row 2.*positive error"),
        (CSV.replace("cz_cmb", "z_cmb"), "row 1.*km/s"),
        (HEADER + "1,2,0.02,34,0.4\n", "row 1.*z_cmb"),
        (CSV.replace("000,", "0000,"), "H0 = "),
        (CSV.replace("34.9", "34.9?"), "row 2.*not a plain number"),
        (CSV + ROWS * 700 + "1,2,3000,33,0.4\0\0\n", "row 2104.*not a plain number"),
        (CSV.replace("0.3", '"0.3'), "line 3 opens a quotation"),
        (CSV.replace("mu_err", "other"), "lacks mu_err"),
        (CSV.replace("mu_err", "MU"), "each called mu"),
        ("glon;glat;cz_cmb\n1;2;3,000\n", "not a plain number"),
        ("ra,dec,cz_cmb\n" + "".join(f"{i},{3 * i},{900 + i}\n" for i in range(24)), "hours"),
        ("glon,glat,cz_cmb,distance[Mpc/h],distance_err\n1,2,900,9,1\n", "needs Mpc"),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_faults_are_named(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_size_limit(read, monkeypatch):
    monkeypatch.setattr(source, "MAX_ROWS", 3)
    assert_sample(read(VIZIER))
    with pytest.raises(InputError, match="limit of 3 rows"):
        read(CSV + "1,2,3000,33,0.4\n")


@given(
    st.lists(st.text(" \n\",;#='+-@.01aNé\xa0", max_size=6), min_size=1, max_size=5), st.integers(0)
)
def test_export_reads_back_exactly(tmp_path_factory, labels, seed):
    draw = np.random.default_rng(seed).uniform
    cz = draw(3000, 9000, len(labels))
    catalog = make_catalog(
        glon=draw(0, 360, cz.size), glat=draw(-90, 90), cz_cmb=cz, mu=draw(33, 35), mu_err=draw()
    ).assign(survey=variable("survey", np.array(labels)))
    path = tmp_path_factory.mktemp("export") / "catalog.csv"
    write_csv(catalog, path)
    xr.testing.assert_equal(read_catalog(path).drop_vars("row"), catalog)


def test_export_keeps_text_inert_and_the_relation(tmp_path):
    d = np.array([30.0, 60.0])
    mock = make_catalog(
        ["=1+1", "007"], glon=1, glat=[2, 3], cz_cmb=100 * d, distance=d, sigma_ln=0.2
    )
    write_csv(mock.assign_attrs(h=0.7, relation="corrected"), tmp_path / "mock.csv")
    assert "\n'=1+1," in (tmp_path / "mock.csv").read_text()
    back = prepare(read_catalog(tmp_path / "mock.csv"), 0.3, None, None, h=0.7)
    assert list(back.id) == ["=1+1", "007"]
    np.testing.assert_allclose(back.corrected_distance, d)
    stretch = (1 + 100 * d / LIGHT) * solar_doppler(1, np.array([2, 3]))
    np.testing.assert_allclose(back.mu, 25 + 5 * np.log10(d * stretch / 0.7))


@pytest.mark.parametrize(
    ("name", "preset", "rows"),
    [
        ("cf3/CF3_group_catalog.dat", "cf3-groups", 11_500),
        ("cf3/CF3_group_member_catalog.dat", "cf3-galaxies", 17_647),
        ("cf4/groups.csv", "cf4-groups", 37_730),
        ("cf4/tully_fisher.csv", "cf4-tully-fisher", 10_737),
        ("2mrs/2MRS_group_member_catalog.dat", "2mrs", 44_572),
    ],
)
def test_public_catalogues(name, preset, rows):
    catalog = read_catalog(public(name))
    assert catalog.preset == preset
    assert catalog.sizes["galaxy"] + sum(dropped_rows(catalog).values()) == rows


def test_public_cf3_sample():
    groups = prepare(read_catalog(public("cf3/CF3_group_catalog.dat")), 0.3111, 1000, 16_000)
    assert groups.sizes["galaxy"] == 10_867


def test_public_vizier_download(read):
    text = public("cf4/table2_truncated_vizier.tsv").read_text()
    with pytest.raises(InputError, match="truncated"):
        read(text)
    whole = read("".join(line for line in text.splitlines(True) if "truncated" not in line))
    assert (whole.preset, len(np.unique(whole.row))) == ("cf4-galaxies", 9999)
    assert np.sum(whole.survey == "tf") == 6188
