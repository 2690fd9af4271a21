"""The growth rate from velocities alone, with no redshift survey."""
