---
- name: Check the numbers
  ansible.builtin.assert:
    that: item.least <= item.value | float(-1) <= 1000000
    fail_msg: "{{ item.name }} = {{ item.value }}: write a number from {{ item.least }} to 1000000."
    quiet: true
  loop:
    - {name: defrag_machines_per_hour, value: "{{ defrag_machines_per_hour }}", least: 0}
    - {name: defrag_max_draining, value: "{{ defrag_max_draining }}", least: 0}
    - {name: defrag_max_whole_machines, value: "{{ defrag_max_whole_machines }}", least: 0}
    - {name: defrag_interval, value: "{{ defrag_interval }}", least: 1}
    - {name: defrag_hold, value: "{{ defrag_hold }}", least: 0}
  loop_control:
    label: "{{ item.name }}"
  tags: [defrag]
