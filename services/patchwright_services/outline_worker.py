"""The child process that holds the outlining model and its embeddings, and the parent's end of it."""

import multiprocessing
import os
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import TYPE_CHECKING, Any

from patchwright.arrays import Image
from patchwright.errors import PatchwrightError
from patchwright.learning.assist_files import model_folder
from patchwright.learning.candidates import Hints
from patchwright.processes import end_with_parent
from patchwright_services.worker import leave_terminal, log_tail

if TYPE_CHECKING:
    from patchwright.learning.assist import Assistant, Embedding


@dataclass(frozen=True)
class Encode:
    #: The embedding takes the place of whichever had this number.
    slot: int
    rgba: Image


@dataclass(frozen=True)
class Decode:
    """Answered with a shape, in shares of the picture's side."""

    slot: int
    hints: Hints
    squared: bool


class OutlineWorker:
    """One life of the child. Each kind of request has its own pipe, so that a prompt can overtake an encoding."""

    def __init__(self, model: str) -> None:
        context = multiprocessing.get_context("spawn")
        handle, name = tempfile.mkstemp(".log", "patchwright-")
        os.close(handle)
        self._log = Path(name)
        (pictures, their_pictures), (prompts, their_prompts) = context.Pipe(), context.Pipe()
        self._lines = {Encode: (pictures, threading.Lock()), Decode: (prompts, threading.Lock())}
        self._ending = threading.Lock()
        self._last_words = ""
        self.has_ended = False
        self._process = context.Process(
            target=_serve, args=(model, their_pictures, their_prompts, self._log), daemon=True
        )
        with their_pictures, their_prompts:
            self._process.start()

    def ask(self, request: Encode | Decode) -> Any:
        pipe, turn = self._lines[type(request)]
        try:
            with turn:
                pipe.send(request)
                answer = pipe.recv()
        except (EOFError, OSError) as error:
            self.end()
            raise PatchwrightError(
                "Outlining model",
                f"ended unexpectedly with exit code {self._process.exitcode}{self._last_words}",
                "Try again, which starts it anew. If it keeps ending, the system may be short of memory.",
            ) from error
        if isinstance(answer, PatchwrightError):
            raise answer
        return answer

    def end(self) -> None:
        """Kill and reap the child, which has nothing to save. Whoever waits in `ask` gets an error."""
        with self._ending:
            if self.has_ended:
                return
            self.has_ended = True
            self._process.kill()
            self._process.join()
            if self._process.exitcode == 1:
                self._last_words = f" ({log_tail(self._log, lines=1)})"
            with suppress(OSError):  # Windows may not have let go of it yet.
                self._log.unlink()
            for pipe, turn in self._lines.values():
                with turn:
                    pipe.close()


def _serve(model: str, pictures: Connection, prompts: Connection, log: Path) -> None:
    leave_terminal(log)
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    end_with_parent(log.unlink)
    assistant: Assistant | None = None
    embeddings: dict[int, Embedding] = {}

    def answer_prompts() -> None:
        while assistant and prompts.poll():
            asked: Decode = prompts.recv()
            prompts.send(assistant.outline(embeddings[asked.slot], asked.hints, square=asked.squared))

    while True:
        if pictures in wait([pictures, prompts]):
            asked: Encode = pictures.recv()
            try:
                assistant = assistant or _loaded(model, answer_prompts)
            except PatchwrightError as error:
                pictures.send(error)
                continue
            embeddings[asked.slot] = assistant.encode(asked.rgba)
            pictures.send(None)
        answer_prompts()


def _loaded(model: str, meanwhile: Callable[[], None]) -> Assistant:
    folder = model_folder(model)
    from patchwright.learning.assist import Assistant

    return Assistant(folder, meanwhile=meanwhile)
