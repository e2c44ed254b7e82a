# Written for macOS's GNU make 3.81. Paths are relative, so the checkout's own may hold a space.

# What activating .conda/ would do, for one command.
RUN = PATH="$$PWD/.conda/bin:$$PATH" JAVA_HOME="$$PWD/.conda/lib/jvm" PYTHONNOUSERSITE=1
PYTHON = $(RUN) .conda/bin/python
LINTERS = .tools/linters
# BuildKit's, hadolint's and ShellCheck's rules, offline. DL3057 asks for a HEALTHCHECK.
TALLY = PYTHONPATH=$(LINTERS)/tally .conda/bin/python -m tally_cli lint --slow-checks off \
	--ignore 'tally/*' --ignore hadolint/DL3057

.PHONY: help env lab demo check test test-full test-browser test-deploy rpm notebooks benchmarks lint
.NOTPARALLEL:

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "make %-13s %s\n", $$1, $$2 }' Makefile

lab: env ## Copy the labs to work/ and open JupyterLab (options in ARGS)
	@$(RUN) .conda/bin/shufflelab lab work $(ARGS)

demo: env ## Run a job, then grade a small class, with no browser
	@$(PYTHON) -m benchmarks.demo

check: lint ## Lint, types and the quick tests
	$(PYTHON) -m pytest -m "not slow and not full" -n 2

test: lint ## Lint, types and every test but the full-size ones
	$(PYTHON) -m pytest -m "not full" -n 2 --dist loadgroup

test-full: env ## The full-size tests
	$(PYTHON) -m pytest -m full -n 2 --dist loadgroup

test-browser: env ## A student's and an instructor's journey in JupyterLab (needs Chromium)
	@bash scripts/debian-tools browser
	$(PYTHON) -m pytest tests/browser

test-deploy: env ## Build the RPM, and try deploy/ with its real tools (needs root)
	@bash scripts/debian-tools deploy
	$(PYTHON) scripts/build_rpm.py
	$(PYTHON) -m pytest tests/deploy

rpm: env ## Package the Wikipedia pipeline into dist/ (its release number in RELEASE)
	$(PYTHON) scripts/build_rpm.py "$(RELEASE)"

notebooks: env ## Rebuild the students' notebooks from their sources
	$(PYTHON) -m shufflelab.course.build

benchmarks: env ## Measure checks, grading, servers and jobs
	$(PYTHON) -m benchmarks.checks
	$(PYTHON) -m benchmarks.grading
	$(PYTHON) -m benchmarks.servers
	$(PYTHON) -m benchmarks.spark_start
	$(PYTHON) -m benchmarks.jobs
	$(PYTHON) -m benchmarks.mapreduce
	$(PYTHON) -m benchmarks.generators
	$(PYTHON) -m benchmarks.engines

env: ## Only build .conda/, as every other target does when it is missing or stale
	@bash scripts/bootstrap

lint: ## Only lint and types
	@bash scripts/bootstrap linters
	.conda/bin/ruff check
	.conda/bin/ruff format --check
	$(PYTHON) -m mypy
	$(RUN) .conda/bin/lint-imports
	$(LINTERS)/bin/shellcheck scripts/bootstrap scripts/debian-tools .ci/run deploy/rpm/*.sh
	$(LINTERS)/bin/actionlint -shellcheck $(LINTERS)/bin/shellcheck .github/workflows/*.yml
	$(TALLY) Dockerfile
