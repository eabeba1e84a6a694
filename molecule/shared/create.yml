---
- name: Create the lab
  hosts: localhost
  gather_facts: false
  vars_files: [vars/lab.yml]
  tasks:
    - name: Build the image, unless it is cached
      ansible.builtin.command:
        argv: ["{{ lab_checkout }}/lab/image/build.sh", "{{ lab_is_guest | ternary('guest', 'container') }}"]
      environment:
        IMAGE: "{{ lookup('ansible.builtin.env', 'IMAGE') or lab_system | default('') }}"
      register: lab_image
      changed_when: "'Building' in lab_image.stderr"

    - name: Make the lab's directory
      ansible.builtin.file:
        path: "{{ lab_dir }}"
        state: directory
        mode: "0700"

    - name: Tell ssh where the hosts are
      ansible.builtin.template:
        src: ssh_config.j2
        dest: "{{ lab_dir }}/ssh_config"
        mode: "0600"

    - name: Start the hosts
      ansible.builtin.include_tasks: tasks/{{ lab_is_guest | ternary('guest', 'containers') }}.yml

    - name: Wait until the pool can run jobs
      ansible.builtin.command:
        argv: ["{{ ansible_playbook_python }}", -m, lab.ready]
        chdir: "{{ lab_checkout }}"
      changed_when: false
      when: groups.htcondor_central_manager is defined
