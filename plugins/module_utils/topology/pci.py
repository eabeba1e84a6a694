"""Recognises GPUs among PCI devices, and normalises PCI addresses."""

from __future__ import annotations

import re

# These are PCI class codes, without the programming interface.
_DISPLAY = range(0x0300, 0x0400)
_3D_CONTROLLER = 0x0302
_ACCELERATOR = 0x1200
GPU_CLASSES = frozenset({*_DISPLAY, _ACCELERATOR})

_AMD, _INTEL, _NVIDIA = 0x1002, 0x8086, 0x10DE
_ATI_CONSOLES = (0x4752, 0x515E)  # Rage XL and ES1000, on old server boards


def is_gpu(pci_class: int, vendor: int, device: int) -> bool:
    """Returns whether a PCI device is a GPU that jobs can use.

    A 3D controller counts whoever made it, and an accelerator counts only if AMD made it. Any other display adapter
    counts only if AMD, Intel or NVIDIA made it, and if it is not one of two old ATI console chips. The adapters of
    other makers are the consoles of management controllers and hypervisors.
    """
    if vendor == _AMD:  # An Instinct card calls itself an accelerator.
        return pci_class in GPU_CLASSES and device not in _ATI_CONSOLES
    return pci_class == _3D_CONTROLLER or (pci_class in _DISPLAY and vendor in (_INTEL, _NVIDIA))


def address_in(text: str) -> str:
    """Returns the first PCI address in the text, or an empty string if there is none.

    Tools differ in case and padding, so the address is normalised to the form 0000:3b:00.0, always with function 0.
    """
    found = re.search(r"\b([0-9a-f]{4,8}):([0-9a-f]{2}:[0-9a-f]{2})\.", text.lower())
    return f"{int(found[1], 16):04x}:{found[2]}.0" if found else ""
