import numpy as np
import pytest

from pecvel.catalogs.dropped import dropped_rows
from pecvel.catalogs.merging import group_redshift, merge
from pecvel.catalogs.schema import make_catalog
from pecvel.errors import InputError


def test_a_group_has_its_stated_redshift_or_else_one_vote_a_galaxy(read):
    table = read(
        "id,group,glon,glat,cz_cmb,group_cz_cmb\n"
        "1,7,10,20,5000,5600\n2,7,11,20,5200,\n"
        "3,8,50,20,3000,\n3,8,50,20,3020,\n4,8,51,20,3410,\n"
        "5,0,90,20,8000,\n6,9,99,20,4000,16000\n"
    )
    assert group_redshift(table) == pytest.approx([5600, 5600, 3210, 3210, 3210, 8000, 4000])


def test_a_group_with_one_distance_takes_the_redshift_of_all_its_members(read):
    text = "group,glon,glat,cz_cmb,group_cz_helio,mu,mu_err\n7,264.021,48.253,5000,4000,34,0.4\n"
    assert merge(read(text))["cz_cmb"].item() == pytest.approx(4000 + 369.82, abs=6)
    assert merge(read(text, columns={"group": ""}))["cz_cmb"].item() == 5000


def test_an_outvoted_redshift_is_dropped_and_a_tie_is_refused(read):
    rows = ["A,10,20,9500,34.3,0.2", "A,10,20,5000,34.1,0.2", "A,10,20,5020,34.2,0.2"]
    table = read("\n".join(["id,glon,glat,cz_cmb,mu,mu_err", *rows, ""]))
    merged = merge(table)
    assert (merged["cz_cmb"].item(), merged["mu"].item()) == pytest.approx((5010, 34.15))
    assert dropped_rows(merged) == {"conflicting redshift": 1}
    assert np.allclose(group_redshift(table), 5010)
    with pytest.raises(InputError, match="id A has the redshifts 5000 and 9500"):
        merge(table.isel(galaxy=[0, 1]))


def test_unlabelled_rows_that_chain_along_one_line_of_sight_are_refused():
    rows = make_catalog(
        glon=1, glat=2, cz_cmb=100.0 * np.arange(10, 200), mu=np.arange(190) / 99 + 34, mu_err=0.4
    )
    with pytest.raises(InputError, match=r"one position|no majority"):
        merge(rows.drop_vars("id"))
