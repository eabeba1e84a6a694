---
argument_specs:
  main:
    short_description: Install one file in HTCondor's config directory
    description:
      - This role serves C(access_point) and C(defrag), and may change between releases.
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
