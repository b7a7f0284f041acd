# make <target> sets up .venv and runs the target on all cores. Pass flags on with ARGS="--configfile my.yaml".
PYTHON ?= python3
BIN := .venv/bin
# pip writes no bytecode for an editable install, and a job that cannot write it would compile its imports each time.
COMPILE := $(BIN)/python -m compileall -q scripts/faceflow
TASKS := default prune setup liteflownet test lint lock benchmark
# Any other goal is a target of the workflow. `.venv/bin/faceflow --help` lists them.
TARGETS := $(filter-out $(TASKS) .venv/%,$(MAKECMDGOALS))

.PHONY: $(TASKS) $(TARGETS)
.DELETE_ON_ERROR:

default: .venv/core.installed
	$(BIN)/snakemake --cores all $(ARGS)

$(TARGETS): .venv/torch_targets.txt
	@if grep -qsxF $@ $<; then $(MAKE) --no-print-directory --silent .venv/deep.installed; fi
	$(BIN)/snakemake $@ --cores all $(ARGS)

prune: .venv/core.installed
	$(BIN)/faceflow prune $(ARGS)

setup: .venv/dev.installed

# The environment for faces.liteflownet.python. It takes several GB.
liteflownet:
	$(PYTHON) -m venv .venv-liteflownet
	.venv-liteflownet/bin/pip install --quiet ptlflow==0.4.2

test: setup
	$(BIN)/pytest --numprocesses auto --dist loadfile $(ARGS)

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/snakefmt --check Snakefile rules
	$(BIN)/snakemake --lint

# All of them take about three hours. ARGS="targets scale" runs only those.
benchmark: setup
	$(BIN)/python benchmarks/run.py $(ARGS)

# Needs uv. Pins that still fit are kept; ARGS=--upgrade renews them.
lock:
	uv pip compile --quiet --universal --python-version 3.11 --all-extras --no-header --no-annotate \
		pyproject.toml --output-file requirements.txt $(ARGS)

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "faceflow needs Python 3.11 or later: make PYTHON=/path/to/python")'
	$(PYTHON) -m venv .venv

.venv/core.installed: pyproject.toml requirements.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint requirements.txt --editable .
	$(COMPILE)
	touch $@

.venv/torch_targets.txt: .venv/core.installed scripts/faceflow/studies/registry.py $(wildcard scripts/faceflow/studies/*/study.py)
	@$(BIN)/python -m faceflow.cli.targets > $@

.venv/deep.installed: pyproject.toml requirements.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint requirements.txt --editable '.[deep]'
	$(COMPILE)
	touch $@ .venv/core.installed

.venv/dev.installed: pyproject.toml requirements.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint requirements.txt --editable '.[deep,dev,slurm]'
	$(COMPILE)
	touch $@ .venv/core.installed .venv/deep.installed
