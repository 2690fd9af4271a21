# Snakemake reads this on every run, because it lies beside the Snakefile.
# Redo the jobs that a killed Snakemake had started, without asking.
rerun-incomplete: true
