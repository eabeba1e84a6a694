"""Lists the reasons why a job is not pinned."""

from __future__ import annotations

from enum import Enum


class Reason(Enum):
    """Each reason has a sentence for people and a code for programs, so that the sentence can be reworded."""

    EXEMPT = "its user is exempt"
    OPTED_OUT = "it opted out"
    UNKNOWN_SIZE = "its size is unknown, since it is in no EXECUTE directory that the last run saw"
    NO_CLAIM = "it was not pinned when it started"
    SWITCHED_OFF = "pinning was switched off"
    OUT_OF_REACH = "it runs in a VM, or in a Docker container that was not pinned when it started"
    PINS_ITSELF = "it pins its own threads"
    LEFT_ITS_MASK = "it has left its mask"

    @property
    def code(self) -> str:
        return self.name.lower()


# With these codes, the admin or the submitter chose to leave the job unpinned.
BY_CHOICE = (Reason.EXEMPT.code, Reason.OPTED_OUT.code)
# Version 0.1 stored and reported only its sentences.
_CODES_OF_0_1 = {
    "its user is exempt": "exempt",
    "it opted out": "opted_out",
    "it started without the wrapper's claim": "no_claim",
    "it runs in Docker or a VM": "out_of_reach",
    "it pins its own threads": "pins_itself",
    "it has left its mask": "left_its_mask",
}


def code_of(code: str | None, sentence: str) -> str:
    """Returns `code`, or if there is none, the code that belongs to a sentence of version 0.1."""
    return code or _CODES_OF_0_1.get(sentence, "other")
