PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed

.PHONY: demo test lint faults bench reference pins

demo: $(INSTALLED)
	$(BIN)/neutrality demo $(ARGS)

test: $(INSTALLED)-dev
	$(BIN)/pytest --numprocesses 3 --dist worksteal $(ARGS)

lint: $(INSTALLED)-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The long form of the fault suite. `make faults SEEDS=7` runs one seed.
SEEDS ?= 1 2 3 4 5
faults: $(INSTALLED)-dev
	$(BIN)/python -m tests.faults.long $(SEEDS)

bench: $(INSTALLED)-dev $(INSTALLED)-bench
	$(BIN)/python -m pip install --quiet --no-deps quixstreams==3.28.1
	$(BIN)/python -m benchmarks.stream $(ARGS)

# The pages and JSON Schemas that are made from the code.
reference: $(INSTALLED)-dev
	$(BIN)/python -m docs.reference

# Needs uv.
pins:
	uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 \
		--no-header --no-annotate --quiet --output-file constraints.txt

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit("Python 3.11 or newer is needed." if sys.version_info < (3, 11) else 0)'
	$(PYTHON) -m venv .venv

$(INSTALLED): pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable .
	@touch $@

$(INSTALLED)-%: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[$*]'
	@touch $@ $(INSTALLED)
