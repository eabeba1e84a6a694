---
- name: Give each host its HTCondor roles
  ansible.builtin.template:
    src: role.config.j2
    dest: "{{ lab_dir }}/{{ item }}.config"
    mode: "0644"
  loop: "{{ groups.all }}"

- name: Lay out the made-up machines
  ansible.builtin.command:
    argv:
      - "{{ ansible_playbook_python }}"
      - -m
      - lab.sysroot
      - "{{ hostvars[item].lab_machine | to_json }}"
      - "{{ lab_dir }}/{{ item }}"
    chdir: "{{ lab_checkout }}"
    creates: "{{ lab_dir }}/{{ item }}"
  loop: "{{ groups.all }}"
  when: hostvars[item].lab_machine is defined

- name: Create a network with no way out
  ansible.builtin.command: >-
    {{ lab_podman }} network create --internal --disable-dns --subnet {{ lab_network }}.0/24 {{ lab_name }}
  become: true
  changed_when: true

# The image's entry point needs SYS_ADMIN for one mount, which AppArmor would forbid, and then drops it.
- name: Start the containers
  ansible.builtin.command: >-
    {{ lab_podman }} run --detach --name {{ lab_name }}-{{ item }} --hostname {{ item }}
    --network {{ lab_name }} --ip {{ lab_network }}.{{ 10 + groups.all.index(item) }} --dns none
    {% for host in groups.all %} --add-host {{ host }}:{{ lab_network }}.{{ 10 + loop.index0 }} {% endfor %}
    --systemd=false --cgroupns private --tmpfs /run --tmpfs /run/lock
    --cap-add AUDIT_WRITE,SYS_ADMIN,SYS_NICE,SYS_PTRACE --security-opt apparmor=unconfined
    --ulimit nofile=4096:4096 --ulimit nproc=4096:4096 --pids-limit 4096
    --volume {{ lab_dir | quote }}/{{ item }}.config:/etc/condor/config.d/20-role.config:ro
    {% for path in lab_shown if hostvars[item].lab_machine is defined %}
    --volume {{ lab_dir | quote }}/{{ item }}{{ path }}:{{ path }}:ro
    {% endfor %}
    {{ lab_image.stdout }}
  vars:
    lab_shown: [/proc/cpuinfo, /sys/bus/pci/devices, /sys/devices/system/cpu, /sys/devices/system/node]
  become: true
  changed_when: true
  loop: "{{ groups.all }}"
