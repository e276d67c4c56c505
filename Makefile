PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready
LAB := .venv/.lab
TOOLS := .venv/.tools
# A lock is complete, so pip need not resolve it. Python compiles just the modules that it imports.
INSTALL := -m pip install -q --disable-pip-version-check --no-deps --no-compile
# Many container images set this, and each of a study's processes would compile them all again.
unexport PYTHONDONTWRITEBYTECODE
COMPILE := uv pip compile -q --universal --python-version 3.11 --no-annotate \
	--custom-compile-command "make lock"

.PHONY: run setup test lab records bench lock shipped

run: $(READY)  # STUDY=netflix for another study
	@$(BIN)/flixlab run $(STUDY)

setup: $(READY)

test: $(TOOLS)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadgroup --no-loadscope-reorder

lab: $(LAB)
	PATH="$(CURDIR)/$(BIN):$$PATH" $(BIN)/jupyter lab notebooks

records: $(READY)
	$(BIN)/flixlab records
	@$(BIN)/flixlab run

bench: $(READY) .venv-peers/.ready
	$(BIN)/python -m benchmarks speed
	@$(BIN)/flixlab run

shipped: $(READY)  # after a change to a notebook or a dvc.yaml
	$(BIN)/python -m flixlab.pipeline.template

lock:  # needs uv
	$(COMPILE) pyproject.toml -o requirements.lock
	$(COMPILE) pyproject.toml --extra lab -c requirements.lock -o requirements-lab.lock
	$(COMPILE) pyproject.toml --all-extras -c requirements-lab.lock -o tests/requirements.lock
	echo torch | $(COMPILE) benchmarks/peers.in --excludes - -o benchmarks/peers.lock

$(READY): requirements.lock pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(0 if (3, 11) <= sys.version_info < (3, 15) else "flixlab needs Python 3.11 to 3.14. Name one, as in: make PYTHON=python3.13")'
	@$(PYTHON) -c 'import platform as p, sys; sys.exit("Numba has no wheels for an Intel Mac, or for an Intel Python on Apple silicon. Use an arm64 Python, or Linux in a container." if (p.system(), p.machine()) == ("Darwin", "x86_64") else 0)'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/python $(INSTALL) -r requirements.lock
	$(BIN)/python $(INSTALL) -e .
	@touch $@

$(LAB): $(READY) requirements-lab.lock
	$(BIN)/python $(INSTALL) -r requirements-lab.lock
	@touch $@

$(TOOLS): $(READY) tests/requirements.lock
	$(BIN)/python $(INSTALL) -r tests/requirements.lock
	@touch $@

.venv-peers/.ready: benchmarks/peers.lock
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/python -m pip install -q torch==2.13.0
	CPPFLAGS="-O3 -march=native -DUSEAVX" .venv-peers/bin/python -m pip install -q --no-deps \
		--no-cache-dir --force-reinstall -c benchmarks/peers.lock libmf
	.venv-peers/bin/python -m pip install -q --no-deps -r benchmarks/peers.lock
	@touch $@
