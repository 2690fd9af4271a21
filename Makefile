PYTHON ?= python3
CORES ?= all
BIN := .venv/bin

.PHONY: all quick setup test lock benchmark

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

test: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest

# Needs uv on PATH.
lock:
	uv pip compile pyproject.toml --extra mpich --group dev --universal --python-version 3.11 \
	    --generate-hashes --no-header --no-annotate --quiet --output-file envs/requirements.lock

# The peers get an environment of their own, so that they cannot disturb the lock.
.venv-peers/installed: tests/benchmarks/peers.txt
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/pip install --quiet -r $<
	touch $@

benchmark: setup .venv-peers/installed
	$(BIN)/python tests/benchmarks/simulation.py
