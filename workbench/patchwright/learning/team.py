"""The processes that share a run, over torch.distributed. A team of one needs no network."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import torch
import torch.distributed as dist

from patchwright.errors import PatchwrightError


class LostContact(PatchwrightError):
    def __init__(self) -> None:
        super().__init__("Training", "lost contact with another of its processes", "Look at that one's output.")


@contextmanager
def talking() -> Iterator[None]:
    try:
        yield
    except torch.OutOfMemoryError:
        raise
    except RuntimeError as error:
        raise LostContact from error


@dataclass(frozen=True)
class Team:
    """All members must call the same methods in the same order."""

    rank: int = 0
    size: int = 1
    #: The same among the members on this machine.
    local_rank: int = 0
    local_size: int = 1

    @property
    def leads(self) -> bool:
        """Only the leader writes and reports."""
        return not self.rank

    def share[T](self, items: Sequence[T]) -> Sequence[T]:
        return items[self.rank :: self.size]

    def total(self, tensor: torch.Tensor) -> torch.Tensor:
        """The sum over all members, in place."""
        if self.size > 1:
            with talking():
                dist.all_reduce(tensor)
        return tensor

    def any(self, *flags: bool) -> list[bool]:
        """On the CPU, so that no GPU is waited for."""
        return self.total(torch.tensor(flags, dtype=torch.int32)).bool().tolist() if self.size > 1 else list(flags)

    def add_up(self, tensors: Sequence[torch.Tensor], *, scale: float = 1) -> None:
        """Replace each tensor by its sum over all members, in one exchange."""
        if self.size > 1 and tensors:
            sums = self.total(torch.cat([tensor.reshape(-1) for tensor in tensors])).mul_(scale)
            for tensor, part in zip(tensors, torch.split(sums, [one.numel() for one in tensors]), strict=True):
                tensor.copy_(part.view(tensor.shape))

    def gathered[T](self, items: list[T]) -> list[T]:
        """Those of all members."""
        lists: list[Any] = [items] * self.size
        if self.size > 1:
            with talking():
                dist.all_gather_object(lists, items)
        return [item for some in lists for item in some]

    def from_leader[T](self, value: T | None) -> T:
        box: list[Any] = [value]
        if self.size > 1:
            with talking():
                dist.broadcast_object_list(box, device=torch.device("cpu"))
        result: T = box[0]
        return result
