---
__config_file_path: "{{ __config_file_directories.stdout | replace(',', ' ') | split | last }}/{{ config_file_name }}"
