PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PROGRAMS := .tools/programs
ENGINES := .tools/engines
SEEDS ?= 0 300

.PHONY: demo test differential lint bench pictures clean

demo: $(VENV)/.installed  ## List, simulate, check and watch the sample tree
	$(BIN)/tgdag list --dag --long --dependencies --working-dir sample-live
	@echo
	@echo "How long the next apply will take, from its plans and two earlier runs:"
	$(BIN)/tgdag simulate --parallelism 3 --plans sample-live/captures/next-plans --working-dir sample-live \
		--durations sample-live/captures/apply.log --durations sample-live/captures/destroy.log
	@echo
	$(BIN)/tgdag check sample-live/captures/apply.log --working-dir sample-live
	@echo
	@echo "This run broke the order, so check must exit 1:"
	$(BIN)/tgdag check sample-live/captures/broken-order.log --working-dir sample-live; test $$? -eq 1
	@echo
	@echo "A recorded apply, played five times as fast:"
	$(BIN)/tgdag watch sample-live/captures/apply.log --replay 5 --no-record --parallelism 3 \
		--durations sample-live/captures/apply-report.json --working-dir sample-live

test: $(VENV)/.installed-test  ## Run the tests; those that need other programs skip without them
	PATH="$(abspath $(BIN)):$$PATH" $(BIN)/pytest -n auto -ra

differential: $(VENV)/.installed-test $(PROGRAMS)/.installed  ## Compare generated runs with the real releases
	PATH="$(abspath $(PROGRAMS))/bin:$$PATH" $(BIN)/python -m tests.differential.queues $(SEEDS)
	PATH="$(abspath $(PROGRAMS))/bin:$$PATH" $(BIN)/python -m tests.differential.verdicts $(SEEDS)
	PATH="$(abspath $(PROGRAMS))/bin:$$PATH" $(BIN)/python -m tests.differential.renders 0 50
	PATH="$(abspath $(PROGRAMS))/bin:$$PATH" $(BIN)/python -m tests.differential.destroys 0 30

lint: $(VENV)/.installed-dev  ## Lint, format check, types and import layers
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict tgdag
	$(BIN)/lint-imports

bench: $(VENV)/.installed  ## Print the times in docs/performance.md; it needs terragrunt on PATH
	missed=0; for name in listing commands "check 200"; do \
		$(BIN)/python -m benchmarks.$$name || missed=1; echo; \
	done; exit $$missed

pictures: $(VENV)/.installed  ## Draw the README's pictures again
	$(BIN)/python -m docs.make_pictures

clean:
	rm -rf $(VENV) .tools build dist

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable .
	@touch $@

$(VENV)/.installed-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable '.[$*]'
	@touch $@

$(PROGRAMS)/.installed:
	micromamba create --yes --quiet --prefix $(abspath $(PROGRAMS)) --channel conda-forge \
		terragrunt=1.0.6 opentofu=1.11.5 actionlint=1.7.12
	micromamba create --yes --quiet --prefix $(abspath $(ENGINES)) --channel conda-forge \
		act=0.2.87 bubblewrap nodejs=24 rsync gh jq curl
	PATH="$(abspath $(ENGINES))/bin:$$PATH" npm install --silent --global --ignore-scripts \
		--prefix $(abspath $(ENGINES)) gitlab-ci-local@4.75.1
	for program in act bwrap node rsync gh jq curl gitlab-ci-local; do \
		ln -sf ../../engines/bin/$$program $(PROGRAMS)/bin/$$program || exit; \
	done
	for release in 0.85.1 0.79.3 0.67.16; do \
		micromamba create --yes --quiet --prefix $(abspath .tools)/$$release --channel conda-forge \
			--no-deps terragrunt=$$release && \
		ln -sf ../../$$release/bin/terragrunt $(PROGRAMS)/bin/terragrunt-$$release || exit; \
	done
	@touch $@
