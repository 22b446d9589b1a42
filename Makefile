PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint docs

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

# The last line fails if a page loads a script, style, font or image from another host.
docs: .venv/documents
	$(BIN)/mkdocs build --strict
	! grep -rE --include '*.html' '<(script|link|img)[^>]* (src|href)="(https?:)?//' build/site

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/runs: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable .
	touch $@

.venv/develops: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

.venv/documents: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[docs]'
	touch $@

node_modules/installed: package.json
	npm install --silent --no-audit --no-fund
	touch $@
