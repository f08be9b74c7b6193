PYTHON ?= python3
VENV := .venv
UV := $(VENV)/bin/uv
# Kindling and its tests start many processes, and each would compile its modules again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: up quick test smoke lint pins

up: $(VENV)/installed $(VENV)/installed-local
	@exec $(VENV)/bin/kindling up $(ARGS)

# The tests that need no service, less the longest comparisons.
quick: $(VENV)/installed-dev
	$(VENV)/bin/pytest --numprocesses 2 --dist loadfile -m "not slow" $(ARGS)

# A file at a time on each core, up to four. Each of those has a service and a browser of its own.
test: $(VENV)/installed-dev
	$(VENV)/bin/pytest --numprocesses logical --maxprocesses 4 --dist loadfile --no-loadscope-reorder $(ARGS)

# A little of everything, with the lowest versions that pyproject.toml allows, and with the pins on the newest Python.
smoke: $(VENV)/installed-dev
	$(UV) venv --quiet --clear --python $(VENV)/bin/python $(VENV)/lowest
	$(UV) pip install --quiet --compile-bytecode --python $(VENV)/lowest --resolution lowest-direct -e .
	$(VENV)/bin/python -m engine.storage.conda_install $(VENV)/newest-python python
	$(UV) venv --quiet --clear --python $(VENV)/newest-python/bin/python $(VENV)/newest
	$(UV) pip install --quiet --compile-bytecode --python $(VENV)/newest -r requirements/run.txt -e .
	$(VENV)/bin/pytest --numprocesses 2 tests/smoke.py

lint: $(VENV)/installed-dev
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy
	$(VENV)/bin/lint-imports

# Rewrites the pinned versions from the ranges in pyproject.toml.
pins: $(VENV)/installed-dev
	$(UV) pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate pyproject.toml -o requirements/run.txt
	$(UV) pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate pyproject.toml --extra dev \
		-c requirements/run.txt -o requirements/dev.txt

$(VENV)/installed: requirements/run.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Kindling needs Python 3.11 or later. Name one with: make up PYTHON=python3.12")'
	@echo "Installing Kindling's dependencies into $(VENV), which takes a minute the first time …"
	@test -x $(VENV)/bin/pip || $(PYTHON) -m venv $(VENV)
	@$(VENV)/bin/pip install --quiet --disable-pip-version-check -r requirements/run.txt -e .
	@$(VENV)/bin/python -m compileall -q compat engine graphx jobs mllib sparkui
	@touch $@

# The operator's own packages, for people's code. They may not change the versions that Kindling is tested with.
$(VENV)/installed-local: $(VENV)/installed $(wildcard requirements/local.txt)
	@test ! -f requirements/local.txt || \
		$(VENV)/bin/pip install --quiet --disable-pip-version-check -r requirements/local.txt -c requirements/run.txt
	@touch $@

$(VENV)/installed-dev: $(VENV)/installed requirements/dev.txt
	@$(VENV)/bin/pip install --quiet --disable-pip-version-check -r requirements/dev.txt
	@touch $@
