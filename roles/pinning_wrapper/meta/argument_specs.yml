---
argument_specs:
  main:
    short_description: Deploy the job wrapper, the pinning service and the corepin command
    description:
      - Installs the programs and leaves HTCondor's configuration alone. The role C(execute_node) installs them too,
        so most sites do not need this one.
      - It has no variables, and follows those of C(execute_node).
    author: The corepin contributors
    options: {}
