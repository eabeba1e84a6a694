---
minor_changes:
  - With no variable set, the site's ``START`` is left as it is.
  - The ``defrag`` role honours ``STARTD.START``, and a slot type's own ``START`` and ``MAXJOBRETIREMENTTIME``.
breaking_changes:
  - The plan refuses ``execute_node_affinity=wrapper`` on a node with ``NAMED_CHROOT``, where it used to warn and jobs in a
    chroot were then held. Choose ``native`` or ``static`` there.
bugfixes:
  - A policy knob that is empty or ends in a comment, such as ``WANT_HOLD = $(UNSET)`` or ``START = True // all``, no
    longer stops the startd.
  - Forms such as ``STARTD.PREEMPT``, ``PREEMPT_VANILLA`` and ``SLOT_TYPE_1_START`` keep our part of the policy when the
    site adds them after a run.
  - The policy for whole-machine jobs on static slots no longer crashes a startd that lacks the fix for HTCONDOR-3013.
