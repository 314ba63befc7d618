"""How much memory there is, how much is in use, and how many patches fit."""

import re
from contextlib import AbstractContextManager, nullcontext

import psutil
import torch

from patchwright.allocator import keeping_freed
from patchwright.learning.device import Hardware
from patchwright.learning.model import Segmenter

#: In the words of MPS, the CPU's allocators, cuDNN and cuBLAS, C++, and oneDNN.
_OUT_OF_MEMORY = re.compile(
    r"out of memory|can't allocate memory|not enough memory|alloc(ation)?_failed|bad_alloc"
    r"|could not (create|execute) a primitive$",
    re.IGNORECASE,
)
_TRIAL_PX = 128
#: Peak memory over what the forward pass saves: the loss, gradients of activations, and the allocator's slack.
_OVERHEAD = 1.7


def free_bytes(device: torch.device) -> int:
    if device.type == "cuda":
        return torch.cuda.mem_get_info(device)[0]
    if device.type == "mps":
        return torch.mps.recommended_max_memory() - torch.mps.driver_allocated_memory()
    return min([int(psutil.virtual_memory().available), *_room_under_limits()])


def _room_under_limits() -> list[int]:
    """Under each of `ulimit -v` and `ulimit -d` that is set, as on shared Linux machines."""
    if not psutil.LINUX:
        return []
    process = psutil.Process()
    used = {psutil.RLIMIT_AS: process.memory_info().vms, psutil.RLIMIT_DATA: process.memory_info().data}
    return [most - used[kind] for kind in used if (most := process.rlimit(kind)[0]) != psutil.RLIM_INFINITY]


def used_bytes(device: torch.device) -> tuple[int, int]:
    """By this process, in the computer's memory and in the GPU's. Neither waits for the device."""
    own = int(psutil.Process().memory_info().rss)
    if device.type == "cuda":
        return own, torch.cuda.memory_reserved(device)
    return own, torch.mps.driver_allocated_memory() if device.type == "mps" else 0


def release(device: torch.device) -> None:
    if device.type != "cpu":
        getattr(torch, device.type).empty_cache()


def reusing_memory() -> AbstractContextManager[None]:
    """For the activations of step after step, unless what is kept would count against a limit."""
    return nullcontext() if _room_under_limits() else keeping_freed()


def is_out_of_memory(error: BaseException) -> bool:
    """Only CUDA's own allocator raises a type of its own."""
    said = isinstance(error, RuntimeError) and _OUT_OF_MEMORY.search(str(error))
    return bool(said) or isinstance(error, MemoryError | torch.OutOfMemoryError)


def patches_that_fit(model: Segmenter, hardware: Hardware, *, sharers: int) -> int:
    """By what a small forward pass saves for the backward one.

    Trying the full batch would not tell: Linux kills a process that takes too much, and Windows swaps a GPU's memory.
    """
    saved: dict[int, int] = {}

    def measure(tensor: torch.Tensor) -> torch.Tensor:
        if len(tensor.shape) > 2 and len(tensor) == 2:  # The others are weights.
            saved[tensor.untyped_storage().data_ptr()] = tensor.untyped_storage().nbytes()
        return tensor.detach()

    images = torch.zeros(2, _TRIAL_PX, _TRIAL_PX, len(model.card.bands), device=hardware.device)
    with torch.autograd.graph.saved_tensors_hooks(measure, lambda tensor: tensor), hardware.autocast():
        logits = model.eval()(images)
    per_pixel = sum(saved.values()) / (2 * _TRIAL_PX**2) + 5 * 4 * logits.shape[1]
    # Gradients, Adam's two averages, and a checkpoint on its way to the disk.
    fixed = 8 * sum(weights.nbytes for weights in model.parameters())
    release(hardware.device)
    room = 0.9 * free_bytes(hardware.device) / sharers - fixed
    return int(room / (_OVERHEAD * per_pixel * model.card.patch_size_px**2))
