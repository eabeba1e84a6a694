---
# There are no defaults in this role: an option that is left unset follows the site's own configuration.
__execute_node_is_linux: "{{ not ansible_connection | default(none) | corepin.htcondor.is_windows(ansible_shell_type | default(none)) }}"
