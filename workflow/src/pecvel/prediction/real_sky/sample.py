"""The objects whose distances judge the fields."""

import numpy as np
import xarray as xr

from pecvel.catalogs.dropped import drop
from pecvel.catalogs.merging import identify
from pecvel.catalogs.preparation import distance_kind, prepare
from pecvel.catalogs.rescaling import rescaled
from pecvel.catalogs.schema import DIMENSION, column, surveys_of, variable
from pecvel.core.stamping import stamped
from pecvel.core.storage import described
from pecvel.cosmology.linear import LinearTheory
from pecvel.errors import InputError
from pecvel.prediction.real_sky.settings import JudgeSettings

FEWEST_JUDGES = 50
_KEPT = ("glon", "glat", "cz_cmb", "redshift_distance", "distance", "sigma_ln", "members", "survey")


@stamped("real_sky_sample")
def make_sample(settings: JudgeSettings, table: xr.Dataset, power: xr.Dataset) -> xr.Dataset:
    """One row for each group or lone galaxy, whose ln `distance` is unbiased at its redshift.

    Each `entry_row` of the source table, from 1, is part of the `entry_object` of this index.
    """
    s, count = settings, table.sizes[DIMENSION]
    size = table.attrs.get("table_rows", 0 if "row" in table else count)
    rows = np.asarray(table.get("row", 1 + np.arange(count)))
    table = table.load().assign(row=variable("row", rows))
    catalog = prepare(table, LinearTheory.of(power).omega_m, s.cz_min, s.cz_max, s.relation)
    catalog = drop(catalog, {"outlier": catalog["outlier"].values})
    if (left := catalog.sizes[DIMENSION]) < FEWEST_JUDGES:
        raise InputError(
            f"{left} objects lie between {s.cz_min:g} and {s.cz_max:g} km/s, too few to score a "
            f"field (it takes {FEWEST_JUDGES})"
        )
    catalog = catalog if distance_kind(catalog) == "unbiased" else rescaled(catalog)
    # This keeps any correction for selection, which the raw distance lacks.
    fair = column(catalog, "corrected_distance") * np.exp(column(catalog, "sigma_ln") ** 2 / 2)
    # A catalogue that has its distances already is not merged again.
    unit = np.arange(count) if "sigma_ln" in table else identify(table)[1]
    place, order = np.full(count, -1), np.argsort(rows, kind="stable")
    place[unit[order[np.searchsorted(rows[order], catalog["row"].values)]]] = np.arange(left)
    used = place[unit] >= 0
    sample = catalog[[name for name in _KEPT if name in catalog]].assign(
        distance=variable("distance", fair),
        survey_index=described(DIMENSION, surveys_of(catalog)[1], "1", "number of the survey"),
        entry_row=described("entry", rows[used], "1", "row of the source table, from 1"),
        entry_object=described("entry", place[unit][used], "1", "index of the object that has it"),
    )
    kept = {key: catalog.attrs[key] for key in ("omega_m", "h", "cz_min", "cz_max", "dropped")}
    return sample.drop_attrs(deep=False).assign_attrs(kept, table_rows=size)
