"""Finding out what this computer can train on, by training on it for a moment."""

import platform
import sys
from importlib.metadata import version

import psutil
import torch

from patchwright.errors import PatchwrightError
from patchwright.learning.device import Hardware, choose_hardware, unused_card
from patchwright.learning.memory import free_bytes
from patchwright.learning.nvidia import nvidia_cards
from patchwright.learning.spec import Device
from patchwright.progress import Diagnosis
from patchwright.wording import gigabytes, gist


def _gradient(hardware: Hardware) -> torch.Tensor:
    generator = torch.Generator().manual_seed(0)
    images, weights = (torch.randn(shape, generator=generator) for shape in ((4, 8, 32, 32), (8, 8, 3, 3)))
    weights = weights.to(hardware.device).requires_grad_()
    with hardware.autocast():
        result = torch.nn.functional.conv2d(images.to(hardware.device), weights)
    return torch.autograd.grad(result.float().relu().square().mean(), weights)[0].cpu()


def _trial(hardware: Hardware) -> str | None:
    """What goes wrong in a convolution and its gradient, held against plain float32 on the CPU."""
    try:
        found, right = _gradient(hardware), _gradient(Hardware(torch.device("cpu"), None, ""))
    except RuntimeError as error:
        return gist(error)
    return None if (found - right).norm() < 0.05 * right.norm() else "its result is wrong"


def diagnose(device: Device = "auto") -> Diagnosis:
    """Run a real operation where training would, and on every other GPU of that kind."""
    facts = [
        ("Patchwright", version("patchwright")),
        ("Python", f"{platform.python_version()} in {sys.prefix}"),
        ("System", f"{platform.platform()}, {gigabytes(psutil.virtual_memory().total)}"),
        ("torch", f"{torch.__version__}, {f'for CUDA {torch.version.cuda}' if torch.version.cuda else 'without CUDA'}"),
        ("NVIDIA card", "none" if (cards := nvidia_cards()) is None else cards or "present, with no working driver"),
    ]
    try:
        first = choose_hardware(device)
        count = torch.cuda.device_count() if first.device.type == "cuda" else 1
        for index in range(count):
            hardware = choose_hardware(device, index=index)
            if fault := _trial(hardware):
                remedy = "Update the driver, and install a build of torch for this card. Until then, choose the CPU."
                raise PatchwrightError(hardware.name, f"fails a trial ({fault})", remedy)
            facts.append(("Trial", f"passed on {hardware}, with {gigabytes(free_bytes(hardware.device))} free"))
    except PatchwrightError as error:
        return Diagnosis(tuple(facts), str(error), healthy=False)
    except RuntimeError as error:
        return Diagnosis(tuple(facts), f"The GPU cannot be used ({gist(error)}). Update its driver.", healthy=False)
    if device == "auto" and (card := unused_card()):
        return Diagnosis(tuple(facts), f"{card} Until then, training uses the CPU.", healthy=False)
    more = f" With --processes {count}, it uses all {count} GPUs." if count > 1 else ""
    return Diagnosis(tuple(facts), f"Training will use {first}.{more}", healthy=True)
