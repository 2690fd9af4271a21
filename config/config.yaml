# Seed of every random stream.
seed: 1
# MPI ranks of the simulation; null takes every core. Changing it reruns nothing.
ranks: null
# Name of the folder under results/.
run: paper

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
  # Text file of k [h/Mpc] and linear P(k) [(Mpc/h)³] at z = 0; null runs CAMB.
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
