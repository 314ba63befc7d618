"""Choosing where to train, and at what precision."""

from dataclasses import dataclass

import torch

from patchwright.errors import PatchwrightError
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

    def __str__(self) -> str:
        return f"{self.name}, {str(self.half or torch.float32).removeprefix('torch.')}"


def _cpu_has_bfloat16() -> bool:
    """Without the instructions, bfloat16 is emulated and slower than float32."""
    if hasattr(torch.cpu, "get_capabilities"):
        capabilities = torch.cpu.get_capabilities()
        return bool(capabilities.get("avx512_bf16") or capabilities.get("amx_bf16"))
    return bool(torch.cpu._is_avx512_bf16_supported())


def choose_hardware(wanted: Device) -> Hardware:
    if wanted in ("auto", "cuda") and torch.cuda.is_available():
        half = torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
        return Hardware(torch.device("cuda"), half, f"{torch.cuda.get_device_name()} (CUDA)")
    if wanted in ("auto", "mps") and torch.backends.mps.is_available():
        return Hardware(torch.device("mps"), None, "Apple GPU (MPS)")
    if wanted in ("cuda", "mps"):
        raise PatchwrightError(
            "Device",
            f"torch {torch.__version__} finds no {wanted.upper()} device",
            "Choose auto or cpu, or install the driver and the build of torch for your GPU.",
        )
    name = f"CPU ({'no GPU found; ' if wanted == 'auto' else ''}{counted(torch.get_num_threads(), 'thread')})"
    return Hardware(torch.device("cpu"), torch.bfloat16 if _cpu_has_bfloat16() else None, name)
