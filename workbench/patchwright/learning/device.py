"""Choosing where to train, and at what precision."""

import os
import sys
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass

import torch

from patchwright.errors import PatchwrightError
from patchwright.learning.nvidia import nvidia_cards
from patchwright.learning.spec import Device
from patchwright.wording import counted


@dataclass(frozen=True)
class Hardware:
    device: torch.device
    #: The type for mixed precision, or None for plain float32.
    half: torch.dtype | None
    name: str

    @property
    def is_gpu(self) -> bool:
        return self.device.type != "cpu"

    def autocast(self) -> torch.autocast:
        return torch.autocast(self.device.type, dtype=self.half, enabled=self.half is not None)

    @property
    def memory_name(self) -> str:
        return "GPU's memory" if self.is_gpu else "computer's memory"

    def tuned(self) -> AbstractContextManager[None]:
        """cuDNN then tries its algorithms on each new shape, which pays off for batches that are all alike."""
        return torch.backends.cudnn.flags(enabled=True, benchmark=True) if self.device.type == "cuda" else nullcontext()

    def seed(self, number: int) -> None:
        """`torch.manual_seed` would also note a traceback for every kind of device that is not there."""
        seed = getattr(torch, self.device.type).manual_seed if self.is_gpu else torch.default_generator.manual_seed
        seed(number % 2**63)

    def __str__(self) -> str:
        return f"{self.name}, {str(self.half or torch.float32).removeprefix('torch.')}"


def _cpu_has_bfloat16() -> bool:
    """Without the instructions, bfloat16 is emulated and slower than float32."""
    if hasattr(torch.cpu, "get_capabilities"):
        capabilities = torch.cpu.get_capabilities()
        return bool(capabilities.get("avx512_bf16") or capabilities.get("amx_bf16"))
    return bool(torch.cpu._is_avx512_bf16_supported())


def unused_card() -> str | None:
    """If this computer has an NVIDIA card that torch cannot use: why, and what to do."""
    if torch.cuda.is_available() or os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1"):
        return None
    cards = nvidia_cards()
    if cards is None:
        return None
    card = f"This computer has an NVIDIA card{f' ({cards})' if cards else ''}"
    if torch.version.cuda is None:
        return (
            f"{card}, but torch {torch.__version__} is a CPU-only build. Reinstall torch and torchvision with CUDA in "
            f"{sys.prefix}, using the command that pytorch.org/get-started gives."
        )
    why = f"is too old for the CUDA {torch.version.cuda} of this torch" if cards else "is missing or does not answer"
    return f"{card}, but its driver {why}. Install NVIDIA's latest driver, and restart the computer."


def choose_hardware(wanted: Device, *, index: int = 0, count: int = 1) -> Hardware:
    """For one of `count` processes on this machine."""
    if wanted in ("auto", "cuda") and torch.cuda.is_available():
        if count > (found := torch.cuda.device_count()):
            raise PatchwrightError(
                "Processes", f"{count} need a GPU each, and torch finds {found}", f"Use at most {found}."
            )
        torch.cuda.set_device(index)
        half = torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
        return Hardware(torch.device("cuda", index), half, f"{torch.cuda.get_device_name()} (CUDA)")
    if wanted in ("auto", "mps") and torch.backends.mps.is_available():
        if count > 1:
            raise PatchwrightError("Processes", "cannot share an Apple GPU", "Use one.")
        return Hardware(torch.device("mps"), None, "Apple GPU (MPS)")
    if wanted in ("cuda", "mps"):
        remedy = unused_card() if wanted == "cuda" else None
        raise PatchwrightError(
            "Device",
            f"torch {torch.__version__} finds no {wanted.upper()} device",
            remedy or "Choose auto or cpu, or install the driver and the build of torch for your GPU.",
        )
    name = f"CPU ({'no GPU found; ' if wanted == 'auto' else ''}{counted(torch.get_num_threads(), 'thread')})"
    return Hardware(torch.device("cpu"), torch.bfloat16 if _cpu_has_bfloat16() else None, name)
