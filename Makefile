PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint

demo: .venv/made-base
	$(BIN)/markersift demo --overwrite

test: .venv/made-test
	$(BIN)/pytest -n auto --maxprocesses 4

lint: .venv/made-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/pip:
	$(PYTHON) -m venv .venv

# The stem names an extra of pyproject.toml; "base" is none.
.venv/made-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.$(if $(filter base,$*),,[$*])'
	touch $@
