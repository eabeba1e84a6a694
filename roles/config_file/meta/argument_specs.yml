---
argument_specs:
  main:
    short_description: Install one file in HTCondor's config directory
    description:
      - This role is kept for playbooks that were written for version 0.1. The other roles do not need it.
    author: The corepin contributors
    options:
      config_file_name:
        type: str
        required: true
        description: The file's name.
      config_file_text:
        type: str
        required: true
        description: What it holds. Empty removes the file.
      config_file_reload:
        type: bool
        default: false
        description: Whether running daemons must read it.
