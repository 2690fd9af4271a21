# Real catalogues: pecvel run catalogs --configfile config/cf4.yaml
# An entry takes the options of `pecvel reconstruct`; docs/reconstruct.md lists them.
catalogs:
  # With no path, the Cosmicflows-4 groups are downloaded from CDS.
  cf4-groups: {}

  # mine:
  #   path: data/mine.csv
  #   columns: {cz_helio: cz}
  #   cz_max: 16000
  #   estimator: redshift

  # Distances and a redshift survey together. With `distances: []`, the survey is mapped alone.
  # joint:
  #   distances:
  #     - {}  # Cosmicflows-4 again
  #     - {path: data/supernovae.dat, covariance: data/supernovae.cov}
  #   redshift_survey: {path: data/2MRS_group_member_catalog.dat}
