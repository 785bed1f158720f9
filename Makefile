PYTHON ?= python3
BIN := .venv/bin

.PHONY: serve build test

serve: build
	$(BIN)/imsyn-site serve --watch $(if $(PORT),--port $(PORT))

build: .venv/site-installed
	$(BIN)/imsyn-site build

test: .venv/dev-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest -n 2

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/site-installed: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet -e .
	touch $@

# torch comes first and pinned: where its CPU build is at hand, that saves gigabytes of CUDA.
.venv/dev-installed: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet torch==2.13.0
	$(BIN)/pip install --quiet -e ".[dev]"
	touch $@ .venv/site-installed
