"""Numbers as the paper prints them. They are shown beside measurements and enter none."""

FIGURE5_WIDTHS = {"true": 0.18, "observed_distance": 0.23, "redshift": 0.17, "wiener": 0.13}
"""σ of ∂V_z/∂z in units of H0 (§7.1)."""

FIGURE5_OBSERVER = {"distance_error": 10.0, "smoothing": 20.0}
"""The lengths [Mpc/h] for which those widths are printed."""

FIGURE6_GALAXY = {
    "distance": 90.0,
    "redshift": 100.0,
    "distance_error": 13.5,
    "sigma_v": 200.0,
    "field_rms": 200.0,
    "lognormal": False,
    "volume_prior": False,
}
"""The galaxy and model for which Appendix E prints its numbers [Mpc/h, km/s]."""

TABLE2_UNBIASED = {
    "true": True,
    "distance": False,
    "mean-distance": False,
    "sampled-distance": False,
    "true-at-distance": False,
    "redshift": True,
    "observed-at-mean-distance": False,
}
"""The column "Field unbiased?" of Table 2; the last entry is from section 5.2."""
