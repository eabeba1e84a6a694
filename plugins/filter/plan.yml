---
DOCUMENTATION:
  name: plan
  short_description: Turn a CPU topology and options into HTCondor settings
  version_added: 0.1.0
  author: The corepin contributors (!UNKNOWN)
  description:
    - A pure function of its input, which assumes a stock HTCondor. On a node, the C(execute_node) role makes the same
      plan, but options that are left unset follow what the site has configured.
    - The keywords are that role's variables without the prefix C(execute_node_). Those that shape the settings are
      listed here; C(ansible-doc -t role corepin.htcondor.execute_node) has all.
    - A bad value fails with a message that names the option, the value and what to write instead.
  options:
    _input:
      description: The C(cpu_topology) fact from M(corepin.htcondor.cpu_topology_facts).
      type: dict
      required: true
    affinity:
      description: Who pins jobs. One of V(wrapper), V(native), V(static) and V(none).
      type: str
      default: wrapper
    oversubscription:
      description: Slot CPUs per hardware thread, or per core with O(count_hyperthreads=false).
        It may be a decimal, except with O(affinity=static).
      type: float
      default: 1
    shared_cores:
      description: A number of cores that form a slot of their own, and are the only ones oversubscribed.
      type: int
    count_hyperthreads:
      description: Whether each hardware thread counts as a CPU, or only each whole core.
      type: bool
      default: true
    reserved_cpus:
      description: CPUs kept for the system, such as V(0-3,8).
      type: raw
    reserved_cores:
      description: A number of whole cores kept for the system, spread over the NUMA nodes.
      type: int
    cpu_count:
      description: V(measured) gives C(NUM_CPUS) as a number, V(detected) as a multiple of C(DETECTED_CPUS).
      type: str
      default: measured
    slots:
      description: One of V(keep), V(partitionable), V(per_numa), V(per_socket) and V(static).
      type: str
      default: keep

EXAMPLES: |
  - name: Show NUM_CPUS at four slot CPUs per thread, with one core kept for the system
    ansible.builtin.debug:
      msg: "{{ (ansible_facts.cpu_topology | corepin.htcondor.plan(oversubscription=4, reserved_cores=1)).settings.NUM_CPUS }}"

RETURN:
  _value:
    description: The plan.
    type: dict
    contains:
      settings:
        description: HTCondor's knobs and their values, in the order of the config file.
        type: dict
      job_cpus:
        description: The kernel's numbers of the CPUs that jobs may use.
        type: list
        elements: int
      warnings:
        description: What works, but perhaps not as intended.
        type: list
        elements: str
