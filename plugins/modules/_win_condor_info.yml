---
DOCUMENTATION:
  module: _win_condor_info
  short_description: "[INTERNAL] Read HTCondor's configuration and startd on a Windows node"
  version_added: 0.1.0
  author: The corepin contributors (!UNKNOWN)
  description:
    - B(Only this collection's roles and playbooks may use this.) It may change between releases, or go.
    - Has C(condor_config_val) read the site's configuration as it would be with each of some texts in our file,
      and asks the running startd for its slots. Changes nothing.
  options:
    name:
      description: The name of our file in HTCondor's last config directory.
      type: str
      required: true
    trials:
      description: The texts to try in that file.
      type: list
      elements: str
      required: true
    expressions:
      description: A regular expression over each dump. Its first group names a knob to evaluate as an integer.
      type: str
      required: true
    attributes:
      description: What to read of each slot's ad.
      type: list
      elements: str
      required: true
    timeout:
      description: Seconds to wait for a startd that does not answer.
      type: float
      default: 30
  extends_documentation_fragment: corepin.htcondor.attributes.read_only

EXAMPLES: |
  - name: Ask what the planner needs to know
    corepin.htcondor._win_condor_info:
      name: zz-corepin.conf
      trials: ["NUM_CPUS = 2 * $(DETECTED_CPUS)"]
      expressions: "(?m)^(NUM_CPUS) ="
      attributes: [Name, TotalCpus]

RETURN:
  path:
    description: Where our file belongs.
    returned: success
    type: str
  text:
    description: The file's text, or null where there is none.
    returned: success
    type: str
  trials:
    description: Each trial's C(text), the C(dump) of all knobs with their origins, and the evaluated C(integers).
    returned: success
    type: list
    elements: dict
  startd:
    description: The running startd's C(pid) and C(ads), or null where none runs.
    returned: success
    type: dict
  jobs:
    description: The number of running starters.
    returned: success
    type: int
