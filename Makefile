PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint

demo: .venv/runs
	$(BIN)/pagelet demo

test: .venv/develops
	$(BIN)/pytest -n 2

lint: .venv/develops node_modules/installed
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	npm run --silent lint

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/runs: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable .
	touch $@

.venv/develops: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

node_modules/installed: package.json
	npm install --silent --no-audit --no-fund
	touch $@
