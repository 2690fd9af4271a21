# Seed of every random stream.
seed: 1
# MPI ranks; unless given, one a core, or in a SLURM workflow one for each 256³ particles.
ranks: null
# Wall time between the simulation's checkpoints. Changing it, or ranks, reruns nothing.
checkpoint_minutes: 15.0
# Simulations that Figure 5 averages, with seeds counting up from `seed`.
ensemble: 1
# M − 5 log h of the faintest galaxy in galaxies.nc. Surveys go as faint as they can see.
galaxy_limit: -21.0
# Real catalogues by name, for the target `catalogs`; config/cf4.yaml is an example.
catalogs: {}
# The folder on a server that holds Cosmicflows-4; null is that of CDS.
cf4_url: null
# Scoreboards by name, for the target `real_sky`; see docs/real-sky.md.
real_sky: {}
# Tables of raw observables by name, for the target `calibrations`; see docs/calibration.md.
calibrations: {}
# Fundamental Plane tables without positions by name, for the same target.
planes: {}
# Fits of the growth rate by name, for the target `growth`; see docs/growth.md.
comparisons: {}
# Simulations, of successive seeds, in the target `growth_ensemble`.
growth_boxes: 13
# Tables of targets by name, for the target `predictions`; see docs/predict.md.
predictions: {}
# Name of the folder under results/.
run: paper

# Where jobs run; see docs/clusters.md. Changing these reruns nothing.
cluster:
  # Starts MPI ranks, given -n N; null is mpiexec, or 'srun --mpi=pmi2' under SLURM.
  launcher: null
  # SLURM partition; null takes the cluster's default.
  partition: null
  # SLURM account; null takes your default.
  account: null
  # Longest time limit to ask SLURM for; null asks for all that a job should need.
  max_minutes: null

# Flat ΛCDM; the defaults are Planck 2018.
cosmology:
  # Ωm today, massive neutrinos included.
  omega_m: 0.3111
  # Ωb h².
  omega_b_h2: 0.02242
  # H0 / (100 km/s/Mpc).
  h: 0.6766
  # Primordial spectral index.
  n_s: 0.9665
  # Linear rms of the matter density today in spheres of 8 Mpc/h.
  sigma8: 0.8102
  # Sum of neutrino masses [eV]. It shapes the linear power only.
  neutrino_mass: 0.06
  # Text file of k [h/Mpc] and linear P(k) [(Mpc/h)³] at z = 0, to use instead of CAMB.
  power_table: null

# The particle lattice and its random field.
initial_conditions:
  # Particles a side; any even number.
  particles: 512
  # Side of the periodic box [Mpc/h].
  box: 1000.0
  # Redshift at which 2LPT hands over to the particle mesh.
  start_redshift: 9.0
  # Give every mode exactly its mean power, and only a random phase.
  fixed_amplitude: false
  # Flip the sign of the seed's field: the partner of a paired simulation.
  paired: false

# The particle-mesh run.
simulation:
  # Time steps, equal in the growth factor.
  steps: 10
  # Force-mesh cells per particle, along an axis.
  mesh_factor: 1

# The distant observer of section 7.1, who looks along z.
catalog:
  # Standard deviation of the Gaussian distance errors [Mpc/h].
  distance_error: 10.0
  # Mean density of tracers [(h/Mpc)³]; null takes every particle.
  tracer_density: null

# The mesh on which the distant observer's fields are built.
placement:
  # Cells a side.
  mesh: 256
  # Standard deviation of the Gaussian that smooths every field [Mpc/h].
  smoothing: 20.0

# The figure of the filters against tracer density.
tracer_density:
  # Densities [(h/Mpc)³] tried besides every particle, where the box has 30 tracers or more.
  densities: [1.0e-05, 3.0e-05, 0.0001, 0.0003, 0.001, 0.003, 0.01, 0.03]

# The target `autoencoder`. Its distance errors are those of `catalog`.
autoencoder:
  # Boxes of each kind of field that the network and the best linear filters learn from.
  training_boxes: 128
  # Further boxes, of other seeds, on which all are scored.
  test_boxes: 32
  # Side of each periodic box [Mpc/h].
  box: 250.0
  # Particles a side in each box.
  particles: 96
  # Cells a side of the meshes that the network reads: 8, 16, 32 or 64.
  mesh: 32
  # Mean density of the dense tracers [(h/Mpc)³].
  dense: 0.01
  # That of the sparse ones, whose noise the control has too [(h/Mpc)³].
  sparse: 0.0003
  # Standard deviation of the Gaussian that smooths the truth and every estimate [Mpc/h].
  smoothing: 10.0
  # Features in each cell of the network's layers.
  channels: 16
  # Training steps, of one example each.
  steps: 4000

# The toy model of section 6 and its catalogue. as_printed.yaml has the printed values.
toy:
  # Galaxies that pass the magnitude limit.
  galaxies: 20000
  # Distance r0 of the overdensity [Mpc/h].
  centre: 80.0
  # Its radius r_s [Mpc/h].
  scale: 10.0
  # Its central density contrast.
  amplitude: 1.0
  # Linear growth rate f.
  growth_rate: 1.0
  # Angle θ between the line of sight and the centre [degrees].
  angle: 0.0
  # Largest true distance [Mpc/h].
  r_max: 200.0
  # Faintest apparent magnitude.
  mag_limit: 12.0
  # |γ| of the inverse Tully-Fisher relation [1/mag].
  width_slope: 0.12
  # Its scatter σ_η; over |γ|, that is the scatter in magnitudes.
  width_scatter: 0.036
  # Faint-end slope of the Schechter function.
  alpha: -0.87
  # Its characteristic absolute magnitude, for h = 1.
  m_star: -22.98
  # Its faintest absolute magnitude.
  faint_limit: -16.0

# Figure 1: the toy catalogue's distances.
fig1:
  # Width of the bins [Mpc/h].
  bin_width: 5.0

# Figure 2: the toy catalogue's regressions.
fig2:
  # Galaxies drawn; the regressions use them all.
  points: 1500

# Figure 3: the toy catalogue's velocity fields.
fig3:
  # Width of the bins in every coordinate [Mpc/h].
  bin_width: 5.0

# Figure 6: the Gibbs sampler of Appendix E, for one galaxy.
fig6:
  # Measured distance d [Mpc/h].
  distance: 90.0
  # Redshift coordinate s [Mpc/h].
  redshift: 100.0
  # σ_d = d σ_ln [Mpc/h].
  distance_error: 13.5
  # Dispersion about the flow [km/s].
  sigma_v: 200.0
  # Rms of the flow, √C0 [km/s].
  field_rms: 200.0
  # Length of its exponential covariance [Mpc/h].
  coherence: 10.0
  # Use the lognormal likelihood of eq E1, not the Gaussian of section E.2.
  lognormal: false
  # Weight distances by r², which Appendix E does not.
  volume_prior: false
  # Samples kept.
  steps: 100000
  # Steps discarded first.
  burn_in: 1000

# The figure of the Feast-Landy-Szalay correction (section 4.1), on the toy's density.
fls:
  # Galaxies in each of the inverse and forward catalogues.
  galaxies: 100000
  # Width in ln d of the Gaussian that smooths the counts.
  bandwidth: 0.04

# The figure of the Fundamental Plane (Appendix A), on the toy's density.
fundamental_plane:
  # Galaxies in the catalogue of each form.
  galaxies: 50000

# The figure of the counted forward selection (Appendix B), on the toy's density.
forward_selection:
  # Galaxies in the forward catalogue.
  galaxies: 100000
  # Steps in distance over which F/T is counted.
  steps: 36

# The figure of posterior samples at fixed true distance (Appendix D), in the toy model.
resampling:
  # Galaxies simulated at each true distance.
  galaxies: 20000
  # True distance at which the whole distribution is drawn [Mpc/h].
  distance: 80.0

# Tables 1 and 2, by measurement.
tables:
  # Galaxies in each sample of Table 1, before the magnitude limit.
  parent_galaxies: 1000000
  # Galaxies in the toy catalogue of Table 2.
  galaxies: 600000
  # Velocity dispersion of Table 2's last column, and of its hybrid placement [km/s].
  sigma_v: 250.0

# The list of the paper's claims.
claims:
  # Galaxies in each Monte Carlo test that no figure or table supplies.
  galaxies: 400000

# The halo finder.
halos:
  # Particles outside halos that are kept, to host faint galaxies [per (Mpc/h)³].
  field_density: 0.04

# Your own snapshot or table of halos, to make the mocks from; see docs/halos.md.
own_simulation:
  # The column of a role, by its name or its number from 1, with any unit, as in 2[rad].
  columns: {}
  # Which table of several in the file: its name, or its number from 1.
  table: null
  # Drop and count the rows with an impossible value, rather than refuse the table.
  drop_bad_rows: false
  # A snapshot: NetCDF in our layout, or Gadget's or AREPO's HDF5. No other key is needed.
  snapshot: null
  # A table of halos, with the columns x, y, z, vx, vy, vz and mass.
  halo_table: null
  # Side of the table's periodic box [Mpc/h].
  box: null
  # Unit of the table's comoving positions, such as kpc/h, if its header does not give it.
  length_unit: null
  # Unit of its peculiar velocities, such as km/s, likewise.
  velocity_unit: null
  # Unit of its masses, such as 1e10 Msun/h or log10(Msun), likewise.
  mass_unit: null

# How galaxies occupy halos; docs/galaxies.md says which defaults are fitted to 2MRS.
galaxies:
  # φ* of the Schechter function [(h/Mpc)³].
  phi_star: 0.01393
  # Its M* − 5 log h in the K band.
  m_star: -23.123
  # Its faint-end slope.
  alpha: -0.727
  # Beyond 5 L*, magnitudes are stretched by 1 plus this, for the giants in clusters.
  bright_tail: 0.813
  # Faint satellites for each unit of a 10¹⁴ M☉/h halo's mass, over the cosmic mean.
  satellites: 1.209
  # Their number grows as this power of the halo's mass.
  satellite_slope: 0.996
  # Their velocity dispersion, over the halo's virial one.
  velocity_bias: 0.861
  # Outside halos, a particle's share of the galaxies goes as this power of the density.
  field_exponent: 0.183
  # Radius that holds the satellites, over that of 200 times the mean density.
  extent: 1.428
  # Scatter in the logarithm of a central's rank by luminosity, at a fixed halo mass.
  scatter: 0.7
  # Concentration of their NFW profile.
  concentration: 5.0
  # The central galaxy's velocity dispersion, over the halo's virial one.
  central_velocity_bias: 0.2
  # Share of early types outside halos.
  early_in_field: 0.22
  # Their share among the satellites of the heaviest halos, whose centrals are all early.
  early_in_clusters: 0.7
  # Halo mass at which the share is halfway from the field's to the clusters' [M☉/h].
  early_mass: 10000000000000.0
  # M − 5 log h of the faintest galaxy that exists.
  faint_limit: -16.0

# A real redshift survey, for the targets `galaxy_check` and `galaxy_fit`.
galaxy_check:
  # K magnitude to which the survey is complete.
  mag_limit: 11.75
  # Galactic latitude beyond which it is complete [degrees].
  latitude_min: 10.0
  # Mock observers in each box.
  observers: 8
  # Its path, and any preset and columns. It must be of the whole sky, in the K band.
  survey: null

# The true fields, against which mock surveys are scored.
truth:
  # Side of a cell [Mpc/h], rounded to fit the box; never less than the particles' spacing.
  cell: 4.0

# Mock surveys by name. Add your own; docs/mocks.md lists the keys and their defaults.
surveys:
  2mtf:
    galaxies: 2000
    indicator: forward
    scatter: 0.48
    mag_limit: 11.25
    depth: 125.0
    cz_max: 10000.0
  cf4-tf: {}
  cf4:
    galaxies: 50000
    indicator: plane
    scatter: 0.52
    mag_limit: 12.5
    depth: 320.0
    cz_max: 30000.0
    bias_exponent: 0.4
  future:
    galaxies: 200000
    scatter: 0.4
    mag_limit: 13.5
    depth: 320.0
    cz_max: 30000.0
    declination_max: 30.0
  patchy:
    shallower_half: 0.75
  reference:
    scatter: 0.391
    selection_scale: 45.0
    depth: 250.0
    cz_max: null
    latitude_min: 0.0
  reference-dense:
    galaxies: 50000
    scatter: 0.391
    selection_scale: 45.0
    depth: 250.0
    cz_max: null
    latitude_min: 0.0

# Surveys of the galaxies in halos, by name; docs/mocks.md lists their keys too.
galaxy_surveys:
  galaxy-2mrs: {}
  galaxy-2mpp:
    mag_limit: 12.5
    shallow_limit: 11.5
  galaxy-tf:
    indicator: tully-fisher
    share: 0.5
    cluster_exponent: -1.0
    cz_max: 16000.0
    scatter: 0.38
    dwarf_scatter: 0.07
    grouped_by: galaxy-2mrs
  galaxy-fp:
    indicator: plane
    share: 0.6
    cz_max: 16000.0
    scatter: 0.52
    grouped_by: galaxy-2mrs
  galaxy-sn:
    indicator: supernova
    mag_limit: 12.5
    share: 0.005
    scatter: 0.13

# The ensemble of galaxy surveys; see docs/mocks.md.
boxes:
  # Seeds of the boxes on which a method may be tuned.
  calibration: [1, 2, 3, 4]
  # Seeds of the boxes that are kept back to judge it, and that the scoreboard takes.
  judging: [5, 6, 7, 8]
  # Observers in each box.
  observers: 8
  # Particles a side.
  particles: 384
  # Side of a box [Mpc/h].
  box: 400.0
  # Time steps of each simulation.
  steps: 20
  # Its force-mesh cells per particle, along an axis.
  mesh_factor: 2

# How mock surveys are filtered and scored.
scores:
  # Scores are kept out to here [Mpc/h].
  radius: 150
  # Cell of the filter's finest mesh [Mpc/h].
  cell: 4.0
  # Random motion that the filters assume [km/s].
  sigma_v: 250.0
  # Gaussian smoothings at which fields are compared [Mpc/h].
  smoothings: [5.0, 8.0, 12.0, 20.0]
  # The one of them that the table and the maps use.
  headline: 8.0

# Which mocks are scored. Only the named target `scoreboard` scores more than one.
scoreboard:
  # Observers of each survey.
  observers: 8
  # The surveys to score; null takes all.
  surveys: null
  # The survey whose maps the default target draws.
  example: cf4-tf
  # The survey that also gets coverage, wrong assumptions and the figure of profiles.
  detailed: reference
  # Constrained realisations behind each coverage.
  realizations: 6

# Mocks that copy a real catalogue's selection and errors.
replica:
  # Random motion added to the simulation's [km/s].
  sigma_v: 150.0

# Gravity from a redshift survey.
gravity:
  # Depth to which the survey is used [Mpc/h], if it reaches so far.
  radius: 200.0
  # Side of a cell [Mpc/h].
  cell: 6.0
  # Faintest magnitude to use. Brighter limits, on all or part of the sky, are inferred.
  mag_limit: null
  # Random motion that is left once groups are collapsed [km/s].
  dispersion: 150.0

# A velocity-gravity comparison.
growth:
  # How the distances were made; corrected means already Malmquist-corrected.
  relation: inverse
  # Rms drift of ln d with redshift to allow for; fitted unless given, and 0 allows none.
  zero_point_drift: null
  # Factor on the stated distance errors; fitted for each survey unless given.
  error_scale: null
  # Share of the distances that are outliers; fitted unless given.
  outlier_share: null
  # Where a galaxy is put, and what is predicted there; marginalised unless given.
  method: null
  # Width of the Gaussian that picks the scales [Mpc/h]; 10 for marginalised, else 20.
  smoothing: null
  # Lowest CMB-frame redshift of the distance catalogue [km/s].
  cz_min: 2000.0
  # Highest CMB-frame redshift of the distances [km/s]; 30,000 for velocities alone.
  cz_max: 16000.0
  # Whether to repeat the fit by every method, and over smoothings and redshift cuts.
  scan: true

# A growth fit to velocities alone.
growth_alone:
  # How the distances were made; corrected means already Malmquist-corrected.
  relation: inverse
  # Rms drift of ln d with redshift to allow for; fitted unless given, and 0 allows none.
  zero_point_drift: null
  # Factor on the stated distance errors; fitted for each survey unless given.
  error_scale: null
  # Share of the distances that are outliers; fitted unless given.
  outlier_share: null
  # Lowest CMB-frame redshift [km/s].
  cz_min: 2000.0
  # Highest CMB-frame redshift [km/s].
  cz_max: 30000.0
  # Gaussian smoothing of the flow [Mpc/h]; it follows the clustering unless given.
  damping: null
  # Rms offset of ln d across the sky to allow for; fitted unless given, and 0 allows none.
  sky_offset: null
  # Whether to repeat the fit for other redshift cuts.
  scan: true

# The target `forecast`; see docs/forecasts.md.
forecast:
  # Radii of the spheres whose bulk flow is forecast [Mpc/h], in multiples of 5.
  radii: [50, 100]
  # Surveys of distances, by their names under galaxy_surveys or surveys.
  surveys: [galaxy-tf]
  # The one of galaxy_surveys whose gravity they are compared with; null leaves that out.
  redshift_survey: galaxy-2mrs
  # Mock observers of each survey.
  observers: 8

# Mock observers, each with a distance survey and a redshift survey.
growth_mocks:
  # Particles a side.
  particles: 180
  # Side of the box [Mpc/h]. The surveys end at nine tenths of half of it.
  box: 400.0
  # Observers in each box.
  observers: 8
  # Galaxies with a Tully-Fisher distance, good to 0.43 mag.
  distances: 10000
  # Galaxies in the redshift survey.
  redshifts: 35000
  # Random motion added to the simulation's [km/s].
  sigma_v: 150.0
  # α: a particle hosts a galaxy of the redshift survey with a chance ∝ (1 + δ)^α.
  bias_exponent: 0.0
  # Smoothings to try besides the default [Mpc/h].
  smoothings: [10.0, 15.0, 20.0]

# The simulations that each map of `catalogs` constrains, for the target `constrained`.
constrained:
  # Side of the box [Mpc/h]; unless given, 2.5 times the map's radius.
  box: null
  # Time steps, equal in the growth factor.
  steps: 10
  # Force-mesh cells per particle, along an axis.
  mesh_factor: 1
  # Particles a side; any even number.
  particles: 256
  # Redshift at which 2LPT hands over to the particle mesh.
  start_redshift: 9.0
  # Simulations of each map. Their seeds run upward from `seed`.
  draws: 6
  # Whether each also writes its initial field as white noise, for MUSIC.
  white_noise: false

# Basins of attraction and of repulsion.
basins:
  # Constrained realisations, over which probabilities are counted.
  realizations: 40
  # Standard deviation of the Gaussian that smooths the flow [Mpc/h].
  smoothing: 5.0
  # A streamline has left the data once it is this far from any of them [Mpc/h].
  gap: 25.0
  # Attractors of different realisations are one if this near their centre [Mpc/h].
  match: 25.0
  # Further places to report, by name: Galactic l and b [degrees], and distance [Mpc/h].
  places: {}
