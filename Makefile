# Written for macOS's GNU make 3.81. Paths are relative, so the checkout's own may hold a space.

# What activating .conda/ would do, for one command.
RUN = PATH="$$PWD/.conda/bin:$$PATH" JAVA_HOME="$$PWD/.conda/lib/jvm" PYTHONNOUSERSITE=1
# Outside the kit, so that a new kit finds the same work.
WORK = "$$HOME/labs"

.PHONY: help lab env
.NOTPARALLEL:

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "make %-13s %s\n", $$1, $$2 }' Makefile

lab: env ## Copy the labs to a working folder and open JupyterLab (options in ARGS)
	@$(RUN) .conda/bin/shufflelab lab $(WORK) $(ARGS)

env: ## Only build .conda/, as every other target does when it is missing or stale
	@bash scripts/bootstrap

# Checkout only: begin. The student's bundle has what is above this line.
WORK = work
PYTHON = $(RUN) .conda/bin/python
# The tests start Python hundreds of times, so they keep its compiled files in any case.
PYTEST = PYTHONDONTWRITEBYTECODE= $(PYTHON) -m pytest
# One worker for each core. Each may hold several JVMs, so there are at most four.
ON_ALL_CORES = -n logical --maxprocesses 4 --dist loadgroup
LINTERS = .tools/linters
# BuildKit's, hadolint's and ShellCheck's rules, offline. DL3057 asks for a HEALTHCHECK.
TALLY = PYTHONPATH=$(LINTERS)/tally .conda/bin/python -m tally_cli lint --slow-checks off \
	--ignore 'tally/*' --ignore hadolint/DL3057

.PHONY: demo check test test-lab test-long test-full test-browser test-hub test-deploy
.PHONY: rpm notebooks benchmarks lint

demo: env ## Run a job, then grade a small class, with no browser
	@$(PYTHON) -m benchmarks.demo

check: lint ## Lint, types and the quick tests
	$(PYTEST) -m "not slow and not long and not full" $(ON_ALL_CORES)

test: lint ## Lint, types and every test but the long and the full-size ones
	$(PYTEST) -m "not long and not full" $(ON_ALL_CORES)

test-lab: env ## Those of test and test-long that concern one lab (its name in LAB, as in LAB=lastfm)
	$(PYTEST) -m "not full" --lab "$(LAB)" $(ON_ALL_CORES)

test-long: env ## Labs 10 and 11, exams, a course's week, mutants, forgeries and unusual machines
	$(PYTEST) -m "long and not full" $(ON_ALL_CORES)

test-full: env ## The full-size tests
	@bash scripts/debian-tools full
	$(PYTEST) -m full $(ON_ALL_CORES)

test-browser: env ## A student's and an instructor's journey in JupyterLab (needs Chromium)
	@bash scripts/debian-tools browser
	$(PYTEST) tests/browser

test-hub: env ## A week of a course on a real JupyterHub (needs Linux, root and Chromium)
	@bash scripts/debian-tools browser
	@bash scripts/bootstrap proxy
	$(PYTEST) tests/hub

test-deploy: env ## Build the RPM, and try deploy/ with its real tools (needs root)
	@bash scripts/debian-tools deploy
	$(PYTHON) scripts/build_rpm.py
	$(PYTEST) tests/deploy

rpm: env ## Package the Wikipedia pipeline into dist/ (its release number in RELEASE)
	$(PYTHON) scripts/build_rpm.py "$(RELEASE)"

notebooks: env ## Rebuild the students' notebooks from their sources
	$(PYTHON) -m shufflelab.course.build

benchmarks: env ## Measure checks, grading, servers and jobs
	$(PYTHON) -m benchmarks.checks
	$(PYTHON) -m benchmarks.run_all
	$(PYTHON) -m benchmarks.grading
	$(PYTHON) -m benchmarks.servers
	$(PYTHON) -m benchmarks.spark_start
	$(PYTHON) -m benchmarks.jobs
	$(PYTHON) -m benchmarks.local_runner
	$(PYTHON) -m benchmarks.generators
	$(PYTHON) -m benchmarks.engines

lint: ## Only lint and types
	@bash scripts/bootstrap linters
	.conda/bin/ruff check
	.conda/bin/ruff format --check
	$(PYTHON) -m mypy
	$(RUN) .conda/bin/lint-imports
	$(LINTERS)/bin/shellcheck scripts/bootstrap scripts/debian-tools .ci/run deploy/rpm/*.sh tests/hub/*.sh
	$(LINTERS)/bin/shellcheck shufflelab/teaching/gradescope/*.in
	$(LINTERS)/bin/actionlint -shellcheck $(LINTERS)/bin/shellcheck .github/workflows/*.yml
	$(TALLY) Dockerfile
