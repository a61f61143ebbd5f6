PYTHON ?= python3
DATA ?= ../shared/data
BIN := .venv/bin

.PHONY: run setup test lint soak bench gpu-check

run: setup
	$(BIN)/crossview serve

setup: .venv/installed

.venv/installed: requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -e '.[dev]'
	touch $@

# In their own order: by default the files with few, long tests come last, and leave a core idle.
test: setup
	$(BIN)/pytest -n 2 --dist loadfile --no-loadscope-reorder

node_modules/installed: package-lock.json
	npm ci --ignore-scripts --no-audit --no-fund
	touch $@

lint: setup node_modules/installed
	npm run --silent lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

soak: setup
	$(BIN)/pytest -m soak

bench: setup
	$(BIN)/python -m benchmarks $(DATA)

gpu-check: setup
	$(BIN)/python -m benchmarks.gpu_check $(ARGS)
