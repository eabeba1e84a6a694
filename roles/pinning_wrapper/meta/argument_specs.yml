---
argument_specs:
  main:
    short_description: Deploy the job wrapper, the pinning service and the corepin command
    description:
      - The role C(execute_node) runs this one by itself, before it points HTCondor at the wrapper.
        On its own, it installs the programs and leaves HTCondor's configuration alone.
      - It has no variables, and follows those of C(execute_node).
    author: The corepin contributors
    options: {}
