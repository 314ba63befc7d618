"""Click-to-outline."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QCheckBox

from patchwright.errors import PatchwrightError
from patchwright.imagery.display import scene_stretch
from patchwright_services.outliner import DEFAULT_MODEL, Outliner, Prompt, Sight
from patchwright_services.preferences import outline_model, remember_outline_model
from patchwright_services.tiles import Box
from patchwright_ui.qt.canvas.map_view import MapView
from patchwright_ui.qt.canvas.pointer import Pointer
from patchwright_ui.qt.dialogs.files import ask_folder
from patchwright_ui.qt.dialogs.messages import offer
from patchwright_ui.qt.lane import Lane
from patchwright_ui.qt.session import Session
from patchwright_ui.qt.tools.editing_tool import EditingTool
from patchwright_ui.qt.widgets.basics import button

_READY = "Click an object or drag a box. Another click adds, Shift+click removes, and Enter accepts."
_WORKING = "The model is looking at this view… You can click already."
_FAILED = "That has failed. A click tries again."
_REST_MS = 250


class OutlineTool(EditingTool):
    title, symbol, shortcut = "Click-to-outline", "auto-fix", "O"
    hint = _READY
    creates = True

    def __init__(self, session: Session, view: MapView) -> None:
        super().__init__(session, view)
        self.squared = QCheckBox("Square corners")
        self.squared.setToolTip("For buildings: make nearly right angles right.")
        self.squared.clicked.connect(self._ask)
        self.model = button("Model…", self._offer_models, tip="Where the SAM 2 model comes from")
        self.options = [self.squared, self.model]
        self._outliner = Outliner(outline_model() or DEFAULT_MODEL)
        self._encoding, self._asking = Lane(session), Lane(session)
        #: Oldest first.
        self._prompts: list[Prompt] = []
        #: In the project's CRS, once the last prompt has its answer.
        self.preview: Any = None
        self._answered: object = None
        self._active = self._broken = False
        self._resting = QTimer(self, singleShot=True, interval=_REST_MS)
        self._resting.timeout.connect(self._prepare)
        self._seen: object = None
        for lane in (self._encoding, self._asking):
            lane.failed.connect(self._failed)
        session.closing.connect(self._close)

    def _close(self) -> None:
        self._resting.stop()
        self._outliner.close()

    def _say(self, hint: str) -> None:
        self.hint = hint
        self.hint_changed.emit()

    def _failed(self, error: PatchwrightError) -> None:
        self._broken = True
        self._encoding.drop_waiting()
        self._prompts = []
        self._say(_FAILED)
        self.session.told.emit(str(error))

    def _offer_models(self) -> None:
        choices: dict[str, Callable[[], object]] = {
            "Model folder…": lambda: ask_folder(self.view, "A folder with a SAM 2 model", self._use_model),
            f"Use {DEFAULT_MODEL}": lambda: self._use_model(None),
        }
        offer(self.model, self.model.rect().bottomLeft(), choices)

    def _use_model(self, folder: Path | None) -> None:
        remember_outline_model(str(folder) if folder else None)
        self._outliner.close()
        self._outliner = Outliner(str(folder or DEFAULT_MODEL))
        self.session.told.emit("")
        self.activate()

    def _sight(self) -> Callable[[], Sight]:
        """For a lane to call, since the stretch may have to be read from the disk."""
        scene, display, view = self.view.lens.scene, self.session.view.display, self.view.view
        return lambda: Sight(scene, scene_stretch(scene, self.view.imagery.reader, display), view)

    def activate(self) -> None:
        self._active, self._broken, self._seen = True, False, None
        super().activate()

    def deactivate(self) -> None:
        self._active = False
        super().deactivate()

    def _prepare(self) -> None:
        if self._active and self.session.scene and not self._broken:
            sight, outliner = self._sight(), self._outliner
            self._say(_WORKING)
            self._encoding.run(lambda: outliner.prepare(sight()), self._prepared, key="view")

    def _prepared(self, _: None) -> None:
        if self._encoding.idle and not self._broken:
            self._say(_READY)

    @property
    def is_busy(self) -> bool:
        return bool(self._prompts)

    @property
    def _prompt(self) -> Prompt:
        return self._prompts[-1] if self._prompts else Prompt()

    def click(self, at: Pointer) -> None:
        old, spot = self._prompt, ((at.pixel.x(), at.pixel.y()),)
        if at.shift and self.is_busy:
            self._prompts.append(Prompt(old.inside, old.outside + spot, old.box))
        elif not at.shift:
            self._prompts.append(Prompt(old.inside + spot, old.outside, old.box))
        self._ask()

    def double_click(self, at: Pointer) -> None:
        self.finish()

    def _box(self, start: Pointer, end: Pointer) -> Box:
        left, top, right, bottom = shapely.MultiPoint([start.pixel.toTuple(), end.pixel.toTuple()]).bounds
        return left, top, right, bottom

    def move(self, at: Pointer, dragged_from: Pointer | None) -> None:
        if dragged_from:
            self._show(self._box(dragged_from, at))

    def drag(self, start: Pointer, end: Pointer) -> None:
        gap = end.position - start.position
        if min(abs(gap.x()), abs(gap.y())) < 6:
            self.click(start)
        else:
            self._prompts.append(Prompt(box=self._box(start, end)))
            self._ask()

    def _ask(self) -> None:
        self._answered = None
        if self.is_busy:
            if self._broken:
                self.session.told.emit("")
            self._broken, prompt, sight = False, self._prompt, self._sight()
            question = prompt, self.squared.isChecked()
            outline = partial(self._outliner.outline, prompt=prompt, squared=question[1])
            self._asking.run(lambda: outline(sight()), partial(self._answer, question), key="prompt")
        else:
            self.preview = None
        self._show(self._prompt.box)

    def _answer(self, question: tuple[Prompt, bool], outline: Any) -> None:
        if self.is_busy and question == (self._prompt, self.squared.isChecked()):
            self.preview, self._answered = self.view.lens.from_pixels(outline), question
            self._say(_READY if outline.area else "The model finds nothing there. Try a box, or zoom in.")
            self._show(self._prompt.box)

    def finish(self) -> None:
        """What is accepted is always what was shown."""
        if self._answered and self.preview.area:
            outline = self.preview
            self.admit()
            self.abandon()
            self.desk.add([outline], "the outline")

    def take_back(self) -> bool:
        busy = self.is_busy
        del self._prompts[-1:]
        self._ask()
        return busy

    def _show(self, box: Box | None) -> None:
        def placed(xy: Any) -> Any:
            return self.view.lens.to_world(np.reshape(xy, (-1, 2)) * self.view.lens.zoom)

        self.show(
            shapes=np.array([self.preview] if self.preview else [], object),
            line=placed(shapely.get_coordinates(shapely.box(*box)) if box else []),
            knobs=placed(self._prompt.inside),
            crosses=placed(self._prompt.outside),
        )

    def refresh(self) -> None:
        self._show(self._prompt.box)
        if (seen := (self.session.scene, self.session.view.display, self.view.view)) != self._seen:
            self._seen = seen
            self._resting.start()

    def abandon(self) -> None:
        self._prompts, self.preview, self._answered = [], None, None
        super().abandon()
