"""A run's files of tensors: its models, and the checkpoint that it can be resumed from."""

import time
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from pydantic import TypeAdapter

from patchwright.learning.card import Validation, card_in, decoding
from patchwright.learning.loop import Trainer, diverged
from patchwright.learning.model import Segmenter, model_from, read_tensors, write_tensors
from patchwright.learning.standing import Standing
from patchwright.learning.stepper import Tensors

_STANDING = TypeAdapter(Standing)
_OPTIMISER = "optimiser/"
#: Checkpoints come soon at first, and then ever more rarely, up to a minute less the time to write one.
_FIRST_WAIT_S, _LONGEST_WAIT_S = 4.0, 50.0


@dataclass(frozen=True)
class Checkpoint:
    model: Segmenter
    optimiser: Tensors
    standing: Standing


def load_checkpoint(path: Path) -> Checkpoint:
    remedy = "Fine-tune from the run's best model instead, with --start-from."
    with decoding(path, what="a checkpoint", remedy=remedy):
        tensors, entries = read_tensors(path)
        names = [name for name in tensors if name.startswith(_OPTIMISER)]
        optimiser = {name.removeprefix(_OPTIMISER): tensors.pop(name) for name in names}
        model = model_from(card_in(path, entries), tensors)
        return Checkpoint(model, optimiser, _STANDING.validate_json(entries["standing"]))


class Keeper:
    """Copies a trainer's tensors at once, and writes them in order in a thread of its own. Close it."""

    def __init__(self, trainer: Trainer, checkpoint: Path) -> None:
        self._trainer, self._path = trainer, checkpoint
        self._pool = ThreadPoolExecutor(1, thread_name_prefix="keeper")
        self._writing: Future[None] | None = None
        self._kept_at = self._ticked_at = time.monotonic()
        self._kept, self._wait_s, self._longest_gap_s = self._place, _FIRST_WAIT_S, 0.0

    @property
    def _place(self) -> tuple[int, int]:
        return self._trainer.standing.step, self._trainer.standing.validated

    def tick(self) -> None:
        """Write a checkpoint if the next call might come too late for one."""
        now = time.monotonic()
        self._longest_gap_s, self._ticked_at = max(0.9 * self._longest_gap_s, now - self._ticked_at), now
        if now + self._longest_gap_s > self._kept_at + self._wait_s and self._place != self._kept:
            self._wait_s = min(2 * self._wait_s, _LONGEST_WAIT_S)
            self.checkpoint()

    def checkpoint(self) -> None:
        trainer = self._trainer
        self._kept, self._kept_at = self._place, time.monotonic()
        state = {_OPTIMISER + name: tensor for name, tensor in trainer.stepper.state().items()}
        self._write(self._path, state, None, standing=_STANDING.dump_json(trainer.standing).decode())

    def model(self, path: Path, validation: Validation | None = None) -> None:
        self._write(path, {}, validation)

    def _write(self, path: Path, more: Tensors, validation: Validation | None, **entries: str) -> None:
        self.wait()
        model, step = self._trainer.model, self._trainer.standing.step
        copies = {
            name: tensor.to("cpu", memory_format=torch.contiguous_format, copy=True)
            for name, tensor in {**model.state_dict(), **more}.items()
        }

        def write() -> None:
            # The last update comes after the last loss, and must not take the place of sound weights.
            # With torch, this thread would start a second OpenMP team, after which every step takes a third longer.
            if not all(np.isfinite(copy.numpy()).all() for name, copy in copies.items() if name not in more):
                raise diverged(step)
            write_tensors(path, copies, model.card.model_copy(update={"validation": validation}), entries)

        self._writing = self._pool.submit(write)

    def wait(self) -> None:
        """Raises what the last write did."""
        writing, self._writing = self._writing, None
        if writing:
            writing.result()

    def close(self) -> None:
        self._pool.shutdown()
