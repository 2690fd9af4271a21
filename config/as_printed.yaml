# The toy model with the parameters that the paper prints; docs/departures.md says why they are
# not the defaults. What is not set here comes from config.yaml. For the toy's results alone:
#   snakemake theory --cores 2 --configfile config/as_printed.yaml
run: as_printed

toy:
  scale: 1.0
  # Section 6.1's value, which is 0.583 mag. Section 6's 0.3 mag would be 0.036.
  width_scatter: 0.07
