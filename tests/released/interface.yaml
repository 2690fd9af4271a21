# What the manual of version 0.1.0 shows. Nothing leaves this file without an upgrade step in the
# changelog.

# Under pecvel.
names:
  catalogs.download: download_cf4
  catalogs.dropped: dropped_rows
  catalogs.export: write_csv
  catalogs.observables: mock_catalog ForwardSurvey InverseSurvey PlaneSurvey
  catalogs.preparation: prepare with_h
  catalogs.reading.catalog: read_catalog
  catalogs.toy: ToyModel toy_catalog
  cosmology.power: Spectrum
  errors: InputError
  fields.binning: bin_means regress
  fields.chains: effective_sample_size
  fields.expected: expected_curves expected_bins expected_regressions
  fields.gibbs: gibbs_sample
  fields.joint_posterior: LineOfSight exact_posterior joint_maximum
  fields.placements: place PLACEMENTS crossover_distance Assumptions
  fields.profiles: galaxy_coordinates binned_velocities
  fields.wiener.models: data_model
  fields.wiener.operators: Sightlines Mixed Stacked
  fields.wiener.prior: Prior
  fields.wiener.solver: Nuisance Posterior
  fields.wiener.survey: Survey survey_depth
  growth: calibrate fit_plane read growth survey_gravity
  indicators.conditional: observed_counts observed_given_true true_given_observed Conditional.mean
    Conditional.variance Conditional.expectation Conditional.pdf Conditional.sample
    Conditional.log_evidence
  indicators.counted_selection: selection_from_counts
  indicators.fundamental_plane: FundamentalPlane apparent_mag brightness_plane dispersion_plane
    PlanePopulation
  indicators.lognormal: modulus_from_distance distance_from_modulus log_gaussian_kernel
    sigma_ln_from_magnitudes corrected_distance raw_distance
  indicators.luminosity: Schechter GaussianWidths
  indicators.malmquist: malmquist_log_shift malmquist_mean_distance logarithmic_slope
    fls_mean_distance smoothed_counts
  indicators.maximum_posterior: log_posterior_slope most_probable_distance
    most_probable_distance_in_flow
  indicators.prior: DistancePrior RedshiftCut
  indicators.redshift: redshift_distance real_space_distance true_given_redshift
    expanded_mean_distance
  indicators.resampling: resampled_pdf resampled_expectation resampled_as_printed
  indicators.selection: forward_selection inverse_selection magnitude_limited_inverse
    magnitude_limited_forward
  indicators.tully_fisher: ForwardTullyFisher InverseTullyFisher consistent_inverse
    magnitude_given_width width_given_magnitude modulus_difference
  reconstruct: reconstruct
  resources: simulation_need
  stages.claims: Settings run
  stages.fig1: Settings run
  stages.fig2: Settings run
  stages.fig3: Settings run
  stages.fig6: Settings run
  stages.fls: Settings run
  stages.forward_selection: Settings run
  stages.fundamental_plane: Settings run
  stages.initial_conditions: Settings run
  stages.linear_power: Settings run
  stages.resampling: Settings run
  stages.simulation: Settings run
  stages.tables: Settings run
  stages.toy: Settings run

options:
  simulate: --out --particles --box --steps --seed --ranks --checkpoint-minutes --mesh-factor
    --start-redshift --fixed-amplitude --paired --power-table --initial-conditions --configfile
  reconstruct: --out --estimator --cz-min --cz-max --sigma-v --smoothing --axes --realizations
    --preset --column --relation --bias --density-grid --radius --cell --folds --seed --figures
    --landmarks --no-landmarks --fits --configfile
  growth: --redshift-survey --out --smoothing --cz-min --cz-max --method --scan --no-scan --preset
    --column --survey-preset --survey-column --mag-limit --radius --density-grid --grid-cell
    --grid-reach --galaxy-sigma8 --noise-power --gravity-out --figures --configfile
  calibrate: --out --relation --curvature --mag-limit --speed-min --cz-min --cz-max --sigma-v --h
    --preset --column --plane-only --error-correlation --configfile

choices:
  estimator: hybrid redshift distance mean-distance modified coupled
  method: redshift-space marginalised redshift hybrid distance mean-distance

presets: cf3-groups cf3-galaxies cf4-groups cf4-galaxies cf4-tully-fisher cf4-tully-fisher-i 2mrs
placements: true distance mean-distance observed-at-mean-distance sampled-distance true-at-distance
  redshift hybrid
data_models: redshift distance hybrid mean-distance sampled-distance modified first-order-coupled
  coupled true
targets: all theory surveys scoreboard catalogs calibrations growth growth_ensemble

# Variables and attributes of each kind of result.
results:
  map: velocity velocity_error density density_error bulk_flow bulk_flow_error H0 H0_error sigma_v
    sigma_v_error flow_velocity flow_velocity_error posterior_distance posterior_distance_error
    posterior_velocity posterior_velocity_error slice_velocity slice_density bulk_flow_covariance
    bulk_flow_samples bulk_flow_expected ml_flow mv_flow ml_flow_covariance mv_flow_covariance
    ml_flow_expected mv_flow_expected sample_H0 chi2_per_object observed_velocity residual
    redshift_distance cv_chi2 cv_chi2_no_flow cv_slope held_out_chi2 outlier dropped
  growth: fsigma8 fsigma8_error beta beta_error galaxy_sigma8 galaxy_sigma8_error external_flow
    external_flow_error H0 H0_error sigma_v sigma_v_error observed_velocity observed_velocity_error
    fsigma8_scan fsigma8_scan_error fsigma8_by_method fsigma8_by_method_error predicted_velocity
  gravity: density velocity
  calibration: mu mu_err zero_point zero_point_error slope slope_error curvature curvature_error
    scatter scatter_error velocity_rms velocity_rms_error covariance pivot fitted indicator relation
    corrections nominal_h
  catalog: glon glat cz_cmb row mu mu_err dropped
  snapshot: position velocity id box scale_factor omega_m

# The same, for files of the default target.
workflow:
  claims.nc: printed relation tolerance measured error verdict
  mocks/cf4-tf/observer0.nc: corrected_distance true_distance true_velocity true_selection
    true_observer true_bias
  linear_power.nc: growth_rate
  figures/fig5.nc: sigma sigma_error ratio correlation
  initial_conditions.nc: position velocity id

files: claims.md tables.md tables.nc snapshot.nc catalog.nc toy.nc truth.nc
  mocks/cf4-tf/observer0.csv fields/true.nc fields/observed_distance.nc fields/redshift.nc
  fields/wiener.nc fields/wiener_coupled.nc fields/wiener_as_printed.nc figures/fig1.nc
  figures/fig2.nc figures/fig3.nc figures/fig4.nc figures/fig5.nc figures/fig6.nc figures/fls.nc
  figures/fundamental_plane.nc figures/forward_selection.nc figures/resampling.nc
  figures/tracer_density.nc figures/validation.nc
