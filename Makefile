# Every target does its own set-up. PYTHON=python3.10 VENV=.cache/py310 tries another Python.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt

.PHONY: demo test test-host test-runners lint bench screenshot snapshots

demo: $(VENV)/.app
	$(BIN)/plateau-tui --demo

test: $(VENV)/.dev
	$(BIN)/pytest -q -n auto --dist worksteal $(ARGS)

test-host: $(VENV)/.dev
	$(BIN)/python scripts/install_hosts.py
	$(BIN)/pytest -q -n auto -m host $(ARGS)

test-runners: $(VENV)/.dev
	$(BIN)/python scripts/install_runners.py
	$(BIN)/pytest -q -n auto -m runners $(ARGS)

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/.dev
	$(BIN)/python -m bench $(ARGS)

screenshot: $(VENV)/.dev
	$(BIN)/python scripts/screenshot.py

snapshots: $(VENV)/.dev
	$(BIN)/pytest -q -k snapshot --snapshot-update

$(VENV)/.app: pyproject.toml constraints.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV)
	$(INSTALL) -e .
	touch $@

$(VENV)/.dev: $(VENV)/.app
	$(INSTALL) -e '.[dev,mcp]'
	touch $@
