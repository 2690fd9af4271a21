# snakemake --profile workflow/profiles/slurm
# Ranks, memory and time limits follow from the problem's size. The launcher, partition and
# account are the workflow's `cluster` settings. See docs/clusters.md.
executor: slurm
jobs: 100
# The most cores of a job that runs on one node. MPI ranks are not bound by it.
cores: 4
local-cores: 2
# Up to this many short jobs of one rule share a SLURM job.
group-components:
  short: 16
# A simulation that met its time limit goes on from its checkpoint.
retries: 2
# Seconds that a shared file system may take to show a new file.
latency-wait: 60
# Unlike sacct, squeue needs no accounting database.
slurm-status-command: squeue
slurm-init-seconds-before-status-checks: 10
# Otherwise a second shell would expand what is in paths.
slurm-pass-command-as-script: true
