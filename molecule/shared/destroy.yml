---
- name: Destroy the lab
  hosts: localhost
  gather_facts: false
  vars_files: [vars/lab.yml]
  tasks:
    - name: Stop the guest
      # The match is on this lab's own pid file and name, in case the guest died and its pid was reused.
      ansible.builtin.command:
        argv: [pkill, --signal, KILL, --pidfile, "{{ lab_dir }}/qemu.pid", --full, "name {{ lab_name }} "]
        removes: "{{ lab_dir }}/qemu.pid"
      register: lab_kill
      failed_when: lab_kill.rc > 1
      when: lab_is_guest

    - name: Close the ssh connections
      ansible.builtin.command:
        argv: [ssh, -F, "{{ lab_dir }}/ssh_config", -O, exit, "{{ item }}"]
        removes: "{{ lab_dir }}/{{ item }}.ssh"
      failed_when: false
      loop: "{{ groups.all }}"

    - name: Remove the network with its containers
      ansible.builtin.command: "{{ lab_podman }} network rm --force --time 0 {{ lab_name }}"
      become: true
      register: lab_removal
      changed_when: lab_removal.stdout != ""
      when: not lab_is_guest

    - name: Remove the lab's directory
      ansible.builtin.file:
        path: "{{ lab_dir }}"
        state: absent
