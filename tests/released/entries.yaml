# Every key of version 0.1.0 that its config.yaml leaves out. One table stands for all the files.
ranks: 2
cf4_url: http://127.0.0.1/cf4
cluster: {launcher: srun --mpi=pmix, partition: compute, account: cosmology, max_minutes: 240}
catalogs:
  cf4-groups: {}
  coupled: {path: mine.csv, estimator: coupled, bias: 1.2, mocks: false, landmarks: false}
  modified:
    path: mine.csv
    preset: cf3-groups
    columns: {cz_helio: cz, ra: 1}
    estimator: modified
    density_grid: mine.csv
    relation: forward
    cz_min: 1000
    cz_max: 16000
    sigma_v: 250
    smoothing: 8
    axes: galactic
    realizations: 10
    folds: 3
    radius: 150
    cell: 6
calibrations:
  w1:
    table: {path: mine.csv, preset: cf4-tully-fisher, columns: {mag: W1}}
    relation: forward
    curvature: true
    mag_limit: 13.5
    speed_min: 2.1
    cz_min: 3000
    cz_max: 20000
    sigma_v: 200
    h: 0.7
planes:
  6dfgs: {path: mine.csv, columns: {weight: w}, error_correlation: -0.9}
comparisons:
  survey:
    distances: {path: mine.csv, preset: cf3-groups}
    redshift_survey: {path: mine.csv, preset: 2mrs}
  grid:
    distances: {path: mine.csv}
    density_grid: {path: mine.csv, cell: 4, galaxy_sigma8: 1, reach: 120, noise_power: 500}
surveys:
  mine:
    galaxies: 30000
    indicator: plane
    scatter: 0.35
    mag_limit: 12.5
    selection_scale: null
    depth: 150
    cz_min: 500
    cz_max: 12000
    latitude_min: 10
    declination_max: 0
    shallower_half: 0.5
    sigma_v: 100
    bias_exponent: 0.3
    bias_smoothing: 4
    position: [10, 20, 30]
scoreboard: {surveys: [mine], detailed: mine}
