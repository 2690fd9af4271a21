"""Numbers as the paper prints them. They are shown beside measurements and enter none."""

FIGURE5_WIDTHS = {"true": 0.18, "observed_distance": 0.23, "redshift": 0.17, "wiener": 0.13}
"""σ of ∂V_z/∂z in units of H0 (§7.1)."""
