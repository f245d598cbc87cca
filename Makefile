PYTHON ?= python3
BIN := .venv/bin
DEPENDENCIES := pyproject.toml $(wildcard requirements/*.txt)
DEMO_OPTIONS := $(if $(PORT),--port $(PORT))

# PyTorch's own index has the build that suits this machine: without a GPU, one that is gigabytes smaller.
# Where that index is out of reach, PyPI's build works too.
TORCH_OPTIONS = $(shell echo torch | UV_HTTP_RETRIES=0 UV_HTTP_CONNECT_TIMEOUT=3 UV_HTTP_TIMEOUT=10 \
	$(BIN)/uv pip compile - --no-deps --no-cache --python $(BIN)/python --torch-backend auto \
	>/dev/null 2>&1 && echo --torch-backend auto)
INSTALL = $(BIN)/uv pip install --python $(BIN)/python $(TORCH_OPTIONS) --editable

.PHONY: chaos demo demo-kafka test lint bench install

demo: install
	$(BIN)/watchnext demo $(DEMO_OPTIONS)

demo-kafka: .venv/installed-dev
	$(BIN)/watchnext demo --kafka $(DEMO_OPTIONS)

test: lint
	$(BIN)/pytest

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

FAULTS ?= 200
SEED ?= 0
chaos: .venv/installed-dev
	CHAOS_FAULTS=$(FAULTS) CHAOS_SEED=$(SEED) $(BIN)/pytest --capture=no tests/system/test_chaos.py

bench: .venv/installed-dev
	$(BIN)/python -m benchmarks $(OPTIONS)

install: .venv/installed

.venv/installed: $(DEPENDENCIES) | $(BIN)/uv
	$(INSTALL) .
	@touch $@

.venv/installed-dev: $(DEPENDENCIES) | $(BIN)/uv
	$(INSTALL) '.[dev]'
	@touch $@ .venv/installed

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("watchnext needs Python 3.11 or later. Name one: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check uv
