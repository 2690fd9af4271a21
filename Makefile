PYTHON ?= python3
CORES ?= all
WORKERS ?= 2
BIN := .venv/bin

.PHONY: all quick setup test lint pytest check-routes lock reference rulegraph benchmark

all: setup
	$(BIN)/snakemake --cores $(CORES)

quick: setup
	$(BIN)/snakemake --cores $(CORES) --configfile config/quick.yaml

setup: .venv/installed

.venv/installed: pyproject.toml envs/requirements.lock
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("pecvel needs Python 3.11 or later; try make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --require-hashes -r envs/requirements.lock
	$(BIN)/pip install --quiet --no-deps --no-build-isolation --editable .
	touch $@

test: lint pytest

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# tests/conftest.py says which tests share a worker, and in what order they start.
pytest: setup
	$(BIN)/pytest -n $(WORKERS) --dist loadgroup --no-loadscope-reorder --durations 15

# The quick workflow from a wheel, a git URL, conda and SLURM, and its report in a browser: too slow
# for `make test`. ROUTES picks some, as in `make check-routes ROUTES="wheel or git"`.
check-routes: setup
	$(BIN)/pytest tests/routes -v -s -k "$(ROUTES)"

reference: setup
	$(BIN)/python docs/make_reference.py

# Needs Graphviz.
rulegraph: setup
	$(BIN)/snakemake --rulegraph --quiet all | dot -Tsvg -Grankdir=LR -o docs/rulegraph.svg

# Needs uv and micromamba on PATH.
lock:
	$(PYTHON) envs/lock_conda.py
	uv pip compile pyproject.toml --all-extras --group dev --universal --python-version 3.11 \
	    --generate-hashes --no-header --no-annotate --quiet --output-file envs/requirements.lock

# The peers get an environment of their own, so that they cannot disturb the lock.
.venv-peers/installed: tests/benchmarks/peers.txt
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/pip install --quiet -r $<
	touch $@

benchmark: setup .venv-peers/installed
	$(BIN)/python tests/benchmarks/simulation.py
	$(BIN)/python tests/benchmarks/accuracy.py
	$(BIN)/python tests/benchmarks/halos.py
	$(BIN)/python tests/benchmarks/wiener.py
	$(BIN)/python tests/benchmarks/growth_alone.py
	$(BIN)/python tests/benchmarks/theory.py
	$(BIN)/python tests/benchmarks/stages.py
