# Needs only Python 3.11 or later. `make demo PYTHON=python3.13` picks the interpreter.
PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c envs/requirements.txt
SNAKEMAKE := $(BIN)/python -m snakemake --cores all

.PHONY: demo paper test test-cluster lint bench

demo: .venv/.has-core
	$(SNAKEMAKE)

paper: .venv/.has-paper
	$(SNAKEMAKE) --configfile config/paper.yaml

docs/reproduction.md: paper
	cp results/paper/exhibits/reproduction.md $@

test: .venv/.has-test
	$(BIN)/python -m pytest -n auto

# Needs root, and Debian's slurmctld, slurmd, slurm-client, munge and iproute2.
test-cluster: .venv/.has-test
	unshare --net --mount bash tests/cluster/with-slurm.sh $(BIN)/python -m pytest tests/cluster

lint: .venv/.has-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/snakefmt --check Snakefile workflow
	$(SNAKEMAKE) --lint --configfile config/paper.yaml
	$(SNAKEMAKE) --lint

bench: .venv/.has-test
	$(BIN)/python benchmarks/harness.py
	$(BIN)/python benchmarks/workflow.py
	$(BIN)/python benchmarks/memory.py

docs/benchmarks.md: bench
	$(BIN)/python benchmarks/publish.py

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.has-%: pyproject.toml envs/requirements.txt | $(BIN)/python
	$(PIP) -e '.$(if $(filter core,$*),,[$*])'
	$(BIN)/python -m compileall -q src
	touch $@
