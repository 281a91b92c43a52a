# Thin wrappers around `sharedtask`. Each first makes .venv from the lock file.
PYTHON ?= python3
task ?= 1A
site ?= site

BIN := $(if $(filter Windows_NT,$(OS)),Scripts,bin)
SHAREDTASK := .venv/$(BIN)/sharedtask
# Values travel in the environment, so a file name with quotes or brackets stays a file name.
export task dataset variant annealer jobs format file program team site host port url
option = $(if $($(1)),--$(1) "$$$(1)")
WHERE = $(call option,dataset) $(call option,variant)

.PHONY: baseline run validate add table fetch report list doctor campaign serve test test-quick test-all lint bench
baseline run validate add table fetch report list doctor campaign serve test test-quick test-all lint bench: .venv/.synced

baseline:
	@$(SHAREDTASK) baseline "$$task" $(WHERE) $(call option,annealer) $(call option,jobs) $(flags)
run:
	@$(SHAREDTASK) run "$$task" "$$program" $(WHERE) $(call option,team) $(call option,annealer) $(call option,jobs) $(flags)
validate add:
	@$(SHAREDTASK) $@ "$$task" "$$file" $(WHERE) $(call option,team) $(flags)
table:
	@$(SHAREDTASK) table "$$task" $(WHERE) $(call option,format) $(flags)
fetch:
	@$(SHAREDTASK) fetch "$$task" $(call option,dataset) $(flags)
report:
	@$(SHAREDTASK) report "$$site" $(flags)
serve:
	@exec $(SHAREDTASK) serve $(call option,host) $(call option,port) $(call option,url) $(call option,jobs) $(flags)
list doctor:
	@$(SHAREDTASK) $@
campaign:
	@for spec in tasks/*.toml; do $(SHAREDTASK) baseline "$$spec" $(call option,annealer) $(call option,jobs) || exit; done
	@$(SHAREDTASK) report "$$site"

# Quick files from most folders. Together they must stay under two minutes on two cores.
QUICK_TESTS := test_structure.py manual/test_links.py intake/test_admission.py reading/test_archives.py \
	store/test_revision.py kinds/test_classification.py kinds/test_generation.py kinds/test_items.py \
	kinds/test_tagging.py retrieval/test_at_once.py evaluation/test_earlier_inputs.py stats/test_paired.py \
	phases/test_phases.py execution/test_default_jobs.py server/test_fair_results.py quantumclef/test_lab_files.py

test:
	.venv/$(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 $(flags)
test-quick:
	.venv/$(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 -m "not slow and not real_data" \
		$(addprefix tests/,$(QUICK_TESTS)) $(flags)
test-all:
	.venv/$(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 -m "" $(flags)
lint:
	.venv/$(BIN)/ruff check .
	.venv/$(BIN)/ruff format --check .
	.venv/$(BIN)/mypy
	.venv/$(BIN)/lint-imports
bench:
	.venv/$(BIN)/python -m benchmarks $(flags)

.venv/.synced: pyproject.toml uv.lock | .bootstrap/$(BIN)/uv
	@echo "Installing the locked packages into .venv" >&2
	@.bootstrap/$(BIN)/uv sync --quiet --frozen --inexact --python .bootstrap/$(BIN)/python
	@.venv/$(BIN)/python -m compileall -q harness/sharedtask
	@touch $@

.bootstrap/$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.exit("sharedtask needs Python 3.11 or later: make PYTHON=python3.11" if sys.version_info < (3, 11) else 0)'
	@$(PYTHON) -m venv .bootstrap
	@.bootstrap/$(BIN)/python -m pip install --quiet --disable-pip-version-check uv >&2
