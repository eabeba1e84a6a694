---
# Two steps, so that execute_node can refuse bad values between them.
- name: Linux
  when: not __topology_windows | bool
  block:
    - name: Read what the node has
      ansible.builtin.import_tasks: read.yml

    - name: Complete it
      ansible.builtin.import_tasks: complete.yml

- name: Windows
  ansible.builtin.include_tasks: windows.yml
  when: __topology_windows | bool
