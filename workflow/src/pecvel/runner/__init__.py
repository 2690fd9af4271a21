"""What the Snakefile needs beyond Snakemake itself."""
