---
# Two steps, so that execute_node can refuse bad values between them.
- name: Read what the node has
  ansible.builtin.import_tasks: read.yml

- name: Complete it
  ansible.builtin.import_tasks: complete.yml
