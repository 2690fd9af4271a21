"""Published layouts, on invented rows, and what a table declares of its errors."""

import numpy as np
import pytest

from pecvel.catalogs.dropped import dropped_rows
from pecvel.catalogs.export import write_csv
from pecvel.catalogs.merging import merge
from pecvel.catalogs.reading.catalog import read_catalog
from pecvel.core import storage
from pecvel.core.units import LIGHT
from pecvel.errors import InputError

CZ = np.array([900.0, 2000, 6000, 15000])
TERM = 5 / np.log(10) * 250 / CZ


def table(errors, above="", **more):
    columns = {"glon": [10, 100, 200, 300], "glat": [5, 15, -25, 35], "cz_cmb": CZ}
    columns |= {"mu": 25 + 5 * np.log10(CZ / 70), "mu_err": errors, **more}
    rows = [",".join(map(str, row)) for row in zip(*columns.values(), strict=True)]
    return above + "\n".join([",".join(columns), *rows, ""])


@pytest.mark.parametrize(
    ("above", "more", "options"),
    [
        ("", {}, {"error_velocity": 250}),
        ("# Error_Velocity: 250 km/s\n", {}, {}),
        ("# error_velocity: 250\n", {}, {"error_velocity": 250}),
        ("", {"mu_err_velocity": TERM}, {}),
        ("", {"v": [250] * 4}, {"columns": {"error_velocity": "v"}}),
    ],
)
def test_a_velocity_term_is_taken_out_once(read, tmp_path, above, more, options):
    catalog = read(table(np.hypot(0.1, TERM), above, **more), **options)
    write_csv(catalog, tmp_path / "out.csv")
    storage.write(catalog, tmp_path / "out.nc")
    for path in (tmp_path / "out.csv", tmp_path / "out.nc"):
        np.testing.assert_allclose(read_catalog(path).mu_err, 0.1)
        with pytest.raises(InputError, match="hold 0 km/s"):
            read_catalog(path, error_velocity=250)


def test_errors_with_nothing_left_get_the_usual_one_unless_most_do(read):
    errors = np.r_[0.99 * TERM[0], np.hypot([0.1, 0.12, 0.2], TERM[1:])]
    catalog = read(table(errors), error_velocity=250)
    np.testing.assert_allclose(catalog.mu_err, [0.12, 0.1, 0.12, 0.2])
    assert catalog.errors_replaced == 1
    with pytest.raises(InputError, match="leaves nothing of the errors of 3 of 4"):
        read(table([0.08] * 4), error_velocity=250)


CF4 = """PGC,1PGC,Vcmb,DM,e_DM,DMsnIa,e_DMsnIa,DMtf,e_DMtf,GLON,GLAT
1,1,5000,34.080,0.179,34.0,0.2,34.4,0.4,10,20
2,2,6000,,,,,,,20,20
3,3,7000,35.000,0.400,,,35.0,0.4,30,20
4,4,8000,35.300,0.224,,,35.1,0.5,40,20
"""


def test_each_method_is_a_survey_and_rows_stay_rows(read):
    catalog = read(CF4)
    assert list(catalog.survey) == ["snIa", "tf", "tf", "combined"]
    assert list(catalog.row) == [1, 1, 3, 4]
    np.testing.assert_allclose(
        [catalog.mu, catalog.mu_err], [[34, 34.4, 35, 35.3], [0.2, 0.4, 0.4, 0.224]]
    )
    merged = merge(catalog)
    assert (merged.merged_rows, dropped_rows(merged)) == (0, {"missing distance": 1})
    assert list(merged.members) == [1, 1, 1]
    # The only overlap fixes the offset, and so adds nothing to the supernova.
    assert (merged.mu[0], merged.mu_err[0]) == pytest.approx((34, 0.2))
    for whole in (
        read(CF4, columns={"survey": ""}),
        read(CF4.replace("DMsnIa", "a").replace("DMtf", "b")),
    ):
        assert ("survey" in whole, list(whole.mu)) == (False, [34.08, 35, 35.3])


def test_methods_of_groups_are_put_on_the_published_scale(read):
    catalog = read(
        "1PGC,DMzp,DMav,e_DMav,Vcmb,DMfp,e_DMfp,DMtf,e_DMtf,GLON,GLAT\n"
        "1,34.0,34.15,0.5,5000,34.15,0.5,,,10,20\n2,35.0,35.15,0.4,7000,,,35.15,0.4,30,20\n"
    )
    assert (catalog.preset, list(catalog.survey)) == ("cf4-group-methods", ["fp", "tf"])
    np.testing.assert_allclose(catalog.mu, [34, 35])


@pytest.mark.parametrize(
    ("preset", "header", "start"),
    [
        (
            "pantheon+",
            "CID IDSURVEY zHD zCMB zHEL MU_SH0ES MU_SH0ES_ERR_DIAG RA DEC m_b_corr_err_VPEC",
            "",
        ),
        (
            "snana",
            "# fit\nNVAR: 10\nVARNAMES: CID IDSURVEY zHD zCMB zHEL MU MUERR RA DEC MUERR_VPEC",
            "SN: ",
        ),
    ],
)
def test_light_curves_of_one_supernova_count_as_the_best(read, preset, header, start):
    rows = [
        "2000a 5 0.011 0.010 0.009 33.0 0.13 12 20 0.12",
        "2000a 5 0.011 0.010 0.009 33.1 0.15 12 20 0.12",
        "SN2000a 57 0.011 0.010 0.009 33.3 0.20 12 20 0.12",
        "2000b 57 0.021 0.020 0.021 34.5 0.13 14 -20 0.05",
    ]
    text = "\n".join([header, *(start + row for row in rows), ""])
    catalog = read(text)
    merged = merge(catalog)
    assert (catalog.preset, list(merged.survey), merged.merged_rows) == (preset, [5, 57], 2)
    np.testing.assert_allclose(merged.cz_cmb, [0.01 * LIGHT, 0.02 * LIGHT])
    np.testing.assert_allclose(merged.mu_err, [0.05, 0.12])
    other = read(text, columns={"mu_err": header.split()[-1]})
    assert list(other.mu_err) == [0.12, 0.12, 0.12, 0.05]
    assert merged.mu[0] == pytest.approx(np.average([33, 33.1], weights=[0.05**-2, 0.09**-2]))


@pytest.mark.parametrize("star", "*_")
def test_vizier_tully_fisher_gives_corrected_magnitudes(read, star):
    text = "PGC,HRV,logWmxi,e_logWmxi,imag,W1mag,i*mag,W1*mag,_RA,_DE\n"
    text += "7,5000,2.5,0.02,13,12,12.6,11.9,50,5\n"
    catalog = read(text.replace("*", star))
    assert [catalog[n].item() for n in ("mag", "log_width", "log_width_err")] == [11.9, 2.5, 0.02]
    assert read(text.replace("*", star), preset="cf4-tully-fisher-vizier-i").mag == 12.6
    with pytest.raises(InputError, match="no mag was found"):
        read(text.replace("*", "c"))


def test_2mpp_loses_its_mock_galaxies_and_keeps_its_cloned_redshifts(read):
    catalog = read(
        "Name,Ksmag,HV,Vcmb,GID,Cln,Ref,_RA,_DE\n"
        "J1,10,5000,5200,1000,0,a,50,5\nJ2,11,5000,5200,,1,none,51,5\nZ,9,900,950,,0,zoa,85,20\n"
    )
    assert (catalog.preset, list(catalog.cz_cmb)) == ("2m++", [5200, 5200])
    assert dropped_rows(catalog) == {"mock galaxy in the zone of avoidance": 1}


def test_a_redshift_that_is_corrected_for_flows_is_refused(read):
    with pytest.raises(InputError, match=r"zHD is already corrected.*--column z_cmb=zCMB"):
        read("glon,glat,zCMB,zHD\n1,2,0.02,0.021\n", columns={"z_cmb": "zHD"})


def test_one_redshift_under_two_frames_is_refused_until_one_is_chosen(read):
    text = table([0.1] * 4, z_helio=CZ / LIGHT)
    with pytest.raises(InputError, match="cz_cmb and z_helio hold the same"):
        read(text)
    assert list(read(text, columns={"cz_cmb": "cz_cmb"}).cz_cmb) == list(CZ)
    assert abs(read(text, columns={"z_helio": "z_helio"}).cz_cmb - CZ).max() > 100
    assert list(read(table([0.1] * 4, z_helio=["?!"] * 4)).cz_cmb) == list(CZ)


def test_the_relation_is_declared_in_any_case(read):
    assert read(table([0.1] * 4, "# Relation: CORRECTED\n")).relation == "corrected"
    assert "relation" not in read(table([0.1] * 4, "# Relation: Tully-Fisher\n")).attrs
