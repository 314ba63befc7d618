"""Whether this computer has an NVIDIA card, whatever torch says."""

import subprocess
from contextlib import suppress
from pathlib import Path

_PCI = Path("/sys/bus/pci/devices")
_NVIDIA, _DISPLAY_CONTROLLER = "0x10de", "0x03"


def nvidia_cards() -> str | None:
    """Their names and driver; empty if a card is there but no driver answers for it; None if there is none."""
    with suppress(OSError, subprocess.SubprocessError):
        command = ["nvidia-smi", "--query-gpu=name,driver_version", "--format=csv,noheader"]
        lines = subprocess.run(command, capture_output=True, text=True, timeout=10, check=True).stdout.splitlines()
        if lines:
            return "; ".join(line.strip().replace(", ", ", driver ") for line in dict.fromkeys(lines))
    for device in _PCI.glob("*"):
        with suppress(OSError):
            vendor, kind = ((device / name).read_text() for name in ("vendor", "class"))
            if vendor.startswith(_NVIDIA) and kind.startswith(_DISPLAY_CONTROLLER):
                return ""
    return None
