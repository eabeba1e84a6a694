# `make help` lists the targets. Each one installs what it needs; tools and images are cached in ~/.cache/corepin.

SHELL := bash
.SHELLFLAGS := -o pipefail -c
MAKEFLAGS += --no-print-directory

SCENARIOS := $(patsubst molecule/%/molecule.yml,%,$(wildcard molecule/*/molecule.yml))
SCENARIO ?= default
LAB ?= dev
unexport SCENARIO

PACKAGES := e2fsprogs hwloc-nox iptables mmdebstrap netavark openssh-client podman procps qemu-system-x86 runc
RUN := lab/run
IN_LAB = SCENARIO=$(SCENARIO) LAB=$(LAB) lab/run

.PHONY: help test quick ruff mypy ansible-lint unit unit-node integration system \
	lab converge verify ssh lab-down shell demo dist bench

help:
	@awk -F ':.*## ' '/^[^\t]*:.*## / { printf "  %-14s %s\n", $$1, $$2 }' Makefile

# The guest keeps one core busy for most of the run, so it starts first and the rest takes turns beside it.
test: system ## Everything: linters, unit tests and all scenarios
	@$(MAKE) --jobs=2 --keep-going --output-sync=target \
		test-numa_guest ruff mypy unit unit-node integration ansible-lint \
		$(addprefix test-,$(filter-out numa_guest,$(SCENARIOS)))
	@echo "All passed in $$(ps -o etime= -p $$PPID | tr -d ' ')."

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

unit-node: ## Unit tests on Python 3.9, the oldest that a node may have
	venv=$$(lab/venv.sh 3.9 requirements-node.txt) && "$$venv/bin/pytest" -q tests/unit -k "$(K)"

integration: system ## Tests that run Ansible on this machine
	$(RUN) pytest -q tests --ignore tests/unit -k "$(K)"

# With a prerequisite, this would lose its place in the queue of `make test`.
test-%: ## One scenario from create to destroy, in a lab of its own
	@lab/install.sh $(PACKAGES)
	SCENARIO=$* LAB=$(LAB)-test lab/run lab/throwaway.sh molecule test --scenario-name $*

system:
	@lab/install.sh $(PACKAGES)
	@lab/install.sh chromium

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

bench: ## The benchmarks
	$(RUN) python -m benchmarks $(ARGS)
