---
lab_checkout: "{{ playbook_dir | dirname | dirname }}"
lab_dir: "{{ lookup('ansible.builtin.env', 'LAB_DIR', default=undef('Run Molecule through make or lab/run.')) }}"
lab_name: corepin-{{ lab_dir | basename }}
lab_is_guest: "{{ lab_kind | default('container') == 'guest' }}"
lab_podman: podman --runtime runc --log-level error
lab_sudo: "{{ '' if lookup('ansible.builtin.pipe', 'id -u') == '0' else 'sudo' }}"

# The subnet and the port follow from the name, so that labs can run side by side.
lab_number: "{{ 16384 | random(seed=lab_name) }}"
lab_network: 10.{{ 192 + lab_number // 256 }}.{{ lab_number % 256 }}
lab_port: "{{ 12000 + lab_number }}"
