---
# What all scenarios share. Run Molecule through lab/run, which names the lab and its inventory.
prerun: false

dependency:
  enabled: false

ansible:
  cfg:
    defaults:
      callback_result_format: yaml
      display_skipped_hosts: false
      internal_poll_interval: 0.02
  executor:
    args:
      ansible_playbook:
        - --inventory=${ANSIBLE_INVENTORY}
  playbooks:
    create: ../shared/create.yml
    converge: ../shared/converge.yml
    destroy: ../shared/destroy.yml

verifier:
  name: testinfra
  options:
    connection: ssh
    ssh-config: ${LAB_DIR}/ssh_config
    durations: "5"

scenario:
  create_sequence: [create]
  converge_sequence: [create, converge]
  destroy_sequence: [destroy]
  test_sequence: [create, check, converge, idempotence, verify, destroy]
