# What pecvel needs, from conda-forge. `make lock` solves it into environment.lock.yaml.
name: pecvel
channels:
  - conda-forge
dependencies:
  - python=3.11
  - astropy-base>=7.1
  - camb>=1.6
  - click>=8.2
  - ducc0>=0.39
  - hatchling
  - markdown-it-py>=3
  - matplotlib-base>=3.9
  - mpi4py>=4.1
  - mpich>=4.3
  - netcdf4>=1.7
  - numba>=0.61
  - numpy>=2.0
  - pandas>=2.2
  - pillow>=10
  - psutil>=6
  - pydantic>=2.9
  - pyyaml>=6
  - scipy>=1.15
  - tqdm>=4.66
  - xarray>=2025.1
  # Snakemake's bounds, which pip would otherwise meet by replacing conda's packages.
  - packaging>=24,<26
  - pip
  - pip:
      - charset-normalizer>=3.3
      - platformdirs>=4
      # Snakemake is not on conda-forge.
      - snakemake[reports]>=9.27,<10
      - snakemake-executor-plugin-slurm>=2.8
