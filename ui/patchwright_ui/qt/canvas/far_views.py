"""Getting the shown scene ready to be seen from afar: its pyramid, and a picture for the time that takes."""

from functools import partial

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtGui import QImage

from patchwright.errors import Cancelled, PatchwrightError
from patchwright.imagery.picking import FileLayout
from patchwright.imagery.pyramid import Pyramid
from patchwright.imagery.reader import Reader
from patchwright.imagery.scene import Scene
from patchwright.imagery.survey import survey
from patchwright_services.stand_in import StandIn
from patchwright_ui.qt.session import Session
from patchwright_ui.qt.widgets.basics import to_qimage


class FarViews(QObject):
    changed = Signal()

    def __init__(self, session: Session, reader: Reader) -> None:
        super().__init__(session)
        self._session, self._reader = session, reader
        self.lane, self._builder = session.new_lane(), session.new_lane()
        #: None until the scene's file has been looked at.
        self.layout: FileLayout | None = None
        #: None where the file does without.
        self.pyramid: Pyramid | None = None
        #: Of the whole scene, while the pyramid is being built.
        self.picture: QImage | None = None
        self._stand_in: StandIn | None = None
        self._timer = QTimer(self, interval=1000)
        self._timer.timeout.connect(self._sharpen)
        session.closing.connect(self._timer.stop)

    def lacks(self, level: int) -> bool:
        """Whether tiles of this level must wait."""
        return self.layout is None or bool(self._stand_in and self.pyramid and 2**level >= self.pyramid.step)

    def show_scene(self, scene: Scene | None) -> None:
        self.layout = self.pyramid = self.picture = self._stand_in = None
        self._timer.stop()
        if scene:
            self.lane.run(partial(self._look, scene), partial(self._looked, scene), key="look")

    def _look(self, scene: Scene) -> tuple[FileLayout, Pyramid | None]:
        layout = FileLayout.of(scene, self._reader)
        if pyramid := Pyramid(layout) if layout.is_slow else None:
            pyramid.load()
        return layout, pyramid

    def _looked(self, scene: Scene, found: tuple[FileLayout, Pyramid | None]) -> None:
        if scene != self._session.scene or self.layout:
            return
        self.layout, self.pyramid = found
        if self.pyramid and not self.pyramid.is_ready:
            self._stand_in = StandIn(scene, self.pyramid.step)
            self._sharpen()
            self._timer.start()
            self._build(scene, self.pyramid, self._stand_in)
        self.changed.emit()

    def _build(self, scene: Scene, pyramid: Pyramid, stand_in: StandIn) -> None:
        def unwanted() -> bool:
            return self._builder.closed or self.pyramid is not pyramid

        def build() -> PatchwrightError | None:
            try:
                pyramid.build(on_part=stand_in.add, cancel=unwanted)
            except Cancelled:
                raise
            except PatchwrightError as error:
                return error
            return None

        def built(error: PatchwrightError | None) -> None:
            if unwanted():
                return
            self._timer.stop()
            self._stand_in = None
            if error:
                self._session.told.emit(f"Far views of this scene stay slow. {error}")
            else:  # So that the first plan with labels need not wait.
                self._builder.run(partial(survey, scene, self._reader, cancel=unwanted), lambda _: None, key="survey")
            self.changed.emit()

        self._builder.run(build, built, key="build")

    def _sharpen(self) -> None:
        stand_in, scene = self._stand_in, self._session.scene
        assert stand_in and scene
        display = self._session.view.display

        def show(picture: QImage) -> None:
            if stand_in is self._stand_in:
                self.picture = picture
                self._session.noted.emit(f"Preparing far views of {scene.name}: {stand_in.share_known:.0%}")
                self.changed.emit()

        self.lane.run(lambda: to_qimage(stand_in.picture(self._reader, display)), show, key="picture")
