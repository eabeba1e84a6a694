---
argument_specs:
  main:
    short_description: Restart the startds that are due, a few at a time
    description:
      - It follows the plans that C(execute_node) has made. This role serves that one and the playbook C(site),
        and may change between releases.
    author: The corepin contributors
    options: {}
