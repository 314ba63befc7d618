"""Samples stacked into batches ahead of time, and sent to the device."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np
import torch

from patchwright.augment.sample import Sample

#: Images of (batch, height, width, bands), and mask codes.
Batch = tuple[torch.Tensor, torch.Tensor]
#: Each call gives one sample of a batch.
Group = Sequence[Callable[[], Sample]]


def _stacked(arrays: Sequence[np.ndarray], *, pinned: bool) -> torch.Tensor:
    """Few of torch's operations take uint16, so it travels as int16."""
    dtype = "int16" if arrays[0].dtype == np.uint16 else arrays[0].dtype.name
    tensor = torch.empty((len(arrays), *arrays[0].shape), dtype=getattr(torch, dtype), pin_memory=pinned)
    np.stack(arrays, out=tensor.numpy().view(arrays[0].dtype))
    return tensor


def batches(groups: Iterable[Group], device: torch.device, *, sharers: int = 1) -> Generator[Batch, None, None]:
    """In order. Integer imagery crosses to the device as it is, and is converted there."""
    pinned = device.type == "cuda"
    workers = 1 if device.type == "cpu" else max(1, min(4, (os.cpu_count() or 1) // sharers - 1))

    def stack(group: Group) -> tuple[Batch, bool]:
        samples = [read() for read in group]
        images, codes = [one.image for one in samples], [one.mask for one in samples]
        return (_stacked(images, pinned=pinned), _stacked(codes, pinned=pinned)), images[0].dtype == np.uint16

    def send(future: Future[tuple[Batch, bool]]) -> Batch:
        pair, unsigned = future.result()
        images, codes = (tensor.to(device, non_blocking=pinned) for tensor in pair)
        return images.int() & 0xFFFF if unsigned else images, codes

    # Pinning memory opens a context on the thread's own GPU, which would be the first.
    begin = (lambda: torch.cuda.set_device(device)) if pinned else None
    pool = ThreadPoolExecutor(workers, thread_name_prefix="feed", initializer=begin)
    waiting: deque[Future[tuple[Batch, bool]]] = deque()
    try:
        for group in groups:
            waiting.append(pool.submit(stack, group))
            if len(waiting) > workers + 1:
                yield send(waiting.popleft())
        while waiting:
            yield send(waiting.popleft())
    finally:
        pool.shutdown(cancel_futures=True)
