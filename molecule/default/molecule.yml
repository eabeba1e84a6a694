---
# Do real jobs get CPUs of their own? The nodes are containers, which see the real CPUs of this machine.
scenario:
  name: default
