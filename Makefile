# `make help` lists the targets. Each one installs what it needs; tools and images are cached in ~/.cache/corepin.

SHELL := bash
.SHELLFLAGS := -o pipefail -c
MAKEFLAGS += --no-print-directory

SCENARIO ?= default
LAB ?= dev
unexport SCENARIO PYTHONDONTWRITEBYTECODE

PACKAGES := ca-certificates chromium e2fsprogs gcc git hwloc-nox iptables libc6-dev mmdebstrap netavark netcat-openbsd \
	openssh-client podman procps python3-venv qemu-system-x86 runc
RUN := lab/run
AS_ROOT := $(if $(filter 0,$(shell id -u)),,sudo --preserve-env=TESTS,TEST_RESULTS,PYTEST_ADDOPTS)
WITH_DOC_TOOLS = venv=$$(lab/venv.sh 3.13 requirements-docs.txt) && PATH=$$venv/bin:$$PATH
NODE_PYTHON = venv=$$(lab/venv.sh 3.9 requirements-node.txt)
IN_LAB = SCENARIO=$(SCENARIO) LAB=$(LAB) lab/run

ifeq ($(shell command -v micromamba),)
export PYTEST_ADDOPTS += -m "not micromamba" --ignore tests/htcondor --ignore tests/windows
export NO_MICROMAMBA := the tests of Windows, of other HTCondor releases, of Apptainer and of Python 3.6
endif

.PHONY: help test test-all quick ruff mypy ansible-lint unit unit-node node-programs integration monitoring oldest-ansible docs-lint \
	release docs changelog system micromamba lab converge verify ssh lab-down shell demo dist bench

help:
	@awk -F ':.*## ' '/^[^\t]*:.*## / { printf "  %-14s %s\n", $$1, $$2 }' Makefile

test: system micromamba ## What CI runs: linters, unit tests, labs of containers and the NUMA guest
	@python3 -m tools.run_tests

test-all: system micromamba ## That, and then the slower tests and those of rarer systems
	@python3 -m tools.run_tests --all

quick: ruff mypy unit ## The inner loop: ruff, mypy and unit tests

ruff:
	$(RUN) ruff check .
	$(RUN) ruff format --check .

mypy:
	$(RUN) mypy

ansible-lint: ## Ansible's linter, on its production profile
	$(RUN) ansible-lint --offline --profile production

unit:
	$(RUN) pytest -q tests/unit -k "$(K)"

unit-node: ## The unit tests on Python 3.9, the oldest that a node may have
	$(NODE_PYTHON) && "$$venv/bin/pytest" -q tests/unit -k "$(K)"

node-programs: system ## The assembled service and wrapper, on Python 3.9
	$(NODE_PYTHON) && $(AS_ROOT) "$$venv/bin/pytest" -q -p no:hypothesispytest tests/node -k "$(K)"

integration: system micromamba ## Tests that run Ansible, PowerShell or HTCondor's parser on this machine
	$(RUN) pytest -q tests --ignore tests/monitoring --ignore tests/unit --ignore tests/node -k "$(K)"

monitoring: system ## The metrics, alerts and dashboard, under Prometheus's own tools
	$(RUN) sh -c '$(AS_ROOT) "$$(command -v pytest)" -q tests/monitoring -k "$(K)"'

oldest-ansible: system ## The plugins' tests on ansible-core 2.16
	venv=$$(lab/venv.sh 3.11 requirements-oldest.txt) && $(RUN) sh -c \
		"PATH=$$venv/bin:\$$PATH pytest -q tests/ansible --ignore tests/ansible/test_report_page.py -k '$(K)'"

docs-lint: ## A trial release, under a stand-in address
	$(WITH_DOC_TOOLS) tools/release.sh https://example.org/corepin build

release: ## The tarball for Galaxy, tested, in dist/; REPOSITORY=the project's public address
	@[[ $$REPOSITORY ]] || { echo "Galaxy needs an address: make release REPOSITORY=https://HOST/PATH"; exit 2; }
	@$(MAKE) test-all
	$(WITH_DOC_TOOLS) tools/release.sh "$$REPOSITORY" dist

docs: ## Write each role's README from its argument spec
	$(RUN) python -m tools.reference

changelog: ## Fold the changelog fragments into a release
	$(WITH_DOC_TOOLS) antsibull-changelog release

test-%: system ## One scenario from create to destroy, in a lab of its own
	SCENARIO=$* LAB=$(LAB)-test lab/run lab/throwaway.sh molecule test --scenario-name $*

system:
	@lab/install.sh $(PACKAGES)

micromamba:
	@[[ -z "$(NO_MICROMAMBA)" || $$CI != true ]] || { echo "CI needs micromamba, for $(NO_MICROMAMBA)."; exit 1; }

lab: system ## Start SCENARIO's hosts and leave them up; LAB=name gives a separate copy
	$(IN_LAB) molecule create --scenario-name $(SCENARIO)

converge: ## Apply corepin.htcondor.site to that lab
	$(IN_LAB) ansible-playbook corepin.htcondor.site $(ARGS)

verify: ## Run the scenario's tests on that lab; K=expression picks some
	$(IN_LAB) pytest molecule/$(SCENARIO)/tests -k "$(K)" $(ARGS)

ssh: ## Log in to HOST of that lab, or run CMD there
	@$(IN_LAB) sh -c 'exec ssh -F "$$LAB_DIR/ssh_config" "$$HOST" $${CMD:+"$$CMD"}'

shell: ## A shell with the tools on PATH and Ansible pointed at that lab
	@$(IN_LAB) bash

lab-down: ## Remove that lab
	$(IN_LAB) molecule destroy --scenario-name $(SCENARIO)

demo: system ## Pin a few real jobs in a throwaway pool
	@SCENARIO=default LAB=$(LAB)-demo lab/run lab/throwaway.sh python -m lab.demo

dist: ## The node's programs and the collection's tarball, in dist/
	$(RUN) python -m tools.dist
	$(RUN) ansible-galaxy collection build --force --output-path dist

bench: system ## The benchmarks
	@SCENARIO=default LAB=$(LAB)-bench lab/run lab/throwaway.sh python -m benchmarks $(ARGS)
