"""Click-to-outline: from clicks and boxes on the map to a polygon, by a model in a child process."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely

from patchwright.arrays import Floats
from patchwright.errors import Cancelled, PatchwrightError
from patchwright.geometry import apply, apply_points, parts_of, repaired
from patchwright.imagery.display import Stretch
from patchwright.imagery.reader import Reader
from patchwright.imagery.scene import Scene
from patchwright.learning.assist_files import DEFAULT_MODEL as DEFAULT_MODEL
from patchwright.learning.candidates import Hints
from patchwright_services.frames import Frame, frame_around, on_scene, render_frame
from patchwright_services.outline_worker import Decode, Encode, OutlineWorker
from patchwright_services.tiles import Box

#: Embeddings kept, of 8 to 16 MB each.
_MOST_FRAMES = 12
#: The ground that is encoded around a click outside the view, as a share of the view's size.
_ROOM = 0.3


@dataclass(frozen=True)
class Sight:
    """What the map shows."""

    scene: Scene
    stretch: Stretch
    #: In the scene's own pixels. It may reach past the scene, or miss it.
    view: Box


@dataclass(frozen=True)
class Prompt:
    """What is part of the object, what is not, and a box around it, in the scene's own pixels."""

    inside: tuple[tuple[float, float], ...] = ()
    outside: tuple[tuple[float, float], ...] = ()
    box: Box | None = None


class Outliner:
    """Outlines with the model of a hub name or a folder, for any thread. The child starts on first use."""

    def __init__(self, model: str = DEFAULT_MODEL) -> None:
        self._model = model
        self._closed = False
        self._worker: OutlineWorker | None = None
        #: The worker's slot for each encoded frame, the least recently used first.
        self._slots: dict[Frame, int] = {}
        self._starting, self._encoding, self._listing = threading.Lock(), threading.Lock(), threading.Lock()

    def is_ready(self, sight: Sight) -> bool:
        """Whether a prompt within the view needs no encoding. This never waits."""
        ground = on_scene(sight.scene, sight.view)
        return ground is None or self._find(sight, ground) is not None

    def prepare(self, sight: Sight) -> None:
        """Encode the view, unless an earlier one serves."""
        with self._unless_closed():
            if ground := on_scene(sight.scene, sight.view):
                self._encoded(sight, ground)

    def outline(self, sight: Sight, prompt: Prompt, *, squared: bool = False) -> Any:
        """One valid polygon on the scene, in its pixels, which is empty if nothing was found."""
        with self._unless_closed():
            scene = sight.scene
            inside, outside = (_clicks_on(scene, clicks) for clicks in (prompt.inside, prompt.outside))
            box = prompt.box and on_scene(scene, shapely.box(*prompt.box).bounds)
            corners = np.reshape(box or (), (-1, 2))
            if not len(inside) and not box:
                return shapely.Polygon()
            marks = np.vstack([inside, outside, corners])
            cached = self._find(sight, _ground(sight, marks, room=0))
            worker, frame, slot = cached or self._encoded(sight, _ground(sight, marks, room=_ROOM))
            hints = Hints(*(apply_points(~frame.to_scene, xy) for xy in (inside, outside, corners)))
            found = worker.ask(Decode(slot, hints, squared))
            clipped = shapely.intersection(repaired(apply(frame.to_scene, found)), scene.outline)
            return max(parts_of(clipped), key=shapely.area, default=shapely.Polygon())

    def close(self) -> None:
        """End the child for good. Waiting and later calls raise `Cancelled`."""
        with self._starting:
            self._closed = True
            if self._worker:
                self._worker.end()

    @contextmanager
    def _unless_closed(self) -> Iterator[None]:
        try:
            if not self._closed:
                yield
                return
        except PatchwrightError:
            if not self._closed:
                raise
        raise Cancelled("Outlining")

    def _find(self, sight: Sight, ground: Box) -> tuple[OutlineWorker, Frame, int] | None:
        wanted = frame_around(sight.scene, sight.stretch, ground)
        with self._listing:
            frame = next((frame for frame in reversed(self._slots) if frame.serves(wanted, ground)), None)
            if frame is None or self._worker is None or self._worker.has_ended:
                return None
            slot = self._slots[frame] = self._slots.pop(frame)
            return self._worker, frame, slot

    def _encoded(self, sight: Sight, ground: Box) -> tuple[OutlineWorker, Frame, int]:
        if found := self._find(sight, ground):
            return found
        with self._encoding:
            if found := self._find(sight, ground):  # By the thread that this one waited for.
                return found
            worker, frame = self._living_worker(), frame_around(sight.scene, sight.stretch, ground)
            with Reader() as reader:
                picture = render_frame(frame, reader)
            with self._listing:
                if len(self._slots) >= _MOST_FRAMES:
                    del self._slots[next(iter(self._slots))]
                slot = min(set(range(_MOST_FRAMES)) - set(self._slots.values()))
            worker.ask(Encode(slot, picture))
            with self._listing:
                self._slots[frame] = slot
            return worker, frame, slot

    def _living_worker(self) -> OutlineWorker:
        with self._starting:
            if self._closed:
                raise Cancelled("Outlining")
            if self._worker is None or self._worker.has_ended:
                with self._listing:
                    self._slots.clear()
                self._worker = OutlineWorker(self._model)
            return self._worker


def _clicks_on(scene: Scene, clicks: tuple[tuple[float, float], ...]) -> Floats:
    return np.reshape([(x, y) for x, y in clicks if 0 <= x <= scene.width and 0 <= y <= scene.height], (-1, 2))


def _ground(sight: Sight, marks: Floats, *, room: float) -> Box:
    """The view, widened to hold (n, 2) marks on the scene: a drag may leave it, and a pan may leave clicks behind."""
    low, high = np.reshape(sight.view, (2, 2))
    unseen, reach = marks[((marks < low) | (marks > high)).any(axis=1)], room * (high - low)
    view = np.reshape(on_scene(sight.scene, sight.view) or (), (-1, 2))
    held = np.vstack([view, marks, unseen - reach, unseen + reach]).clip(0, (sight.scene.width, sight.scene.height))
    left, top, right, bottom = shapely.multipoints(held).bounds
    return left, top, right, bottom
