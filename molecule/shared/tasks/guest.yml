---
- name: Start the guest
  ansible.builtin.command:
    argv:
      - "{{ lab_checkout }}/lab/guest.sh"
      - "{{ lab_name }}"
      - "{{ lab_image.stdout }}"
      - "{{ lab_port }}"
      - "{{ lab_cgroup_version | default(2) }}"
    chdir: "{{ lab_dir }}"
    creates: "{{ lab_dir }}/qemu.pid"
