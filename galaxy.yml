---
namespace: corepin
name: htcondor
version: 0.4.0
readme: README.md
description: Pin HTCondor jobs to CPUs of their own, with regard for sockets, NUMA nodes, caches and hyperthreads.
authors:
  - The corepin contributors
license:
  - GPL-3.0-or-later
tags: [linux, windows, infrastructure, system, htcondor, hpc, numa, affinity]
dependencies: {}
repository: ""  # `make release` fills it in
build_ignore:
  - ".*"
  - "*.tar.gz"
  - "*/.*"
  - "*/__pycache__"
  - Makefile
  - benchmarks
  - build
  - conftest.py
  - dist
  - lab
  - molecule
  - pyproject.toml
  - requirements*.txt
  - tests
  - tools
