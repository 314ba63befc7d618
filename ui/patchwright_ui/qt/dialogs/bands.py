"""Choosing the bands that models learn from, and a nodata value."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLineEdit, QListWidget, QListWidgetItem, QWidget

from patchwright.imagery.display import shown_channels
from patchwright.imagery.scene import Scene, open_raster
from patchwright.project import Project
from patchwright.wording import listed
from patchwright_ui.qt.dialogs.form import FormDialog
from patchwright_ui.qt.session import Session

_NOTE = (
    "For all scenes. A pixel is nodata where all these bands have that value, or where the file says so. "
    "Earlier models keep the bands that they were trained on."
)


def ask_bands(parent: QWidget, session: Session) -> None:
    def look(project: Project) -> list[str]:
        project.require_scenes()
        with open_raster(project.scenes[0].path) as file:
            roles = (role.name * (role.name not in ("undefined", "gray")) for role in file.colorinterp)
            return [text or role for text, role in zip(file.descriptions, roles, strict=True)]

    session.change(look, lambda names: BandsDialog(parent, session, session.project.scenes[0], names).open())


class BandsDialog(FormDialog):
    def __init__(self, parent: QWidget, session: Session, scene: Scene, names: list[str]) -> None:
        super().__init__(parent, "Bands and nodata", "Apply")
        self._session, self._before = session, scene.bands
        self.bands, self.nodata = QListWidget(), QLineEdit("" if scene.nodata is None else f"{scene.nodata:.17g}")
        for band, name in enumerate(names, 1):
            item = QListWidgetItem(f"Band {band}" + f": {name}" * bool(name), self.bands)
            item.setCheckState(Qt.CheckState.Checked if band in scene.bands else Qt.CheckState.Unchecked)
        self.nodata.setPlaceholderText("None; 255 for a white collar")
        self.form.addRow("Bands to learn from", self.bands)
        self.form.addRow("Nodata value", self.nodata)
        self._check()
        self.bands.itemChanged.connect(self._check)
        self.nodata.textChanged.connect(self._check)
        self.accepted.connect(self._apply)

    @property
    def _nodata(self) -> float | None:
        return float(text.replace("−", "-")) if (text := self.nodata.text().strip()) else None

    def _check(self) -> None:
        obstacle = "" if self._chosen else "Tick at least one band."
        try:
            self._nodata  # noqa: B018
        except ValueError:
            obstacle = "Write the nodata value as a number, such as 255 or -9999."
        self.go.setEnabled(not obstacle)
        self.note.setText(obstacle or _NOTE)

    @property
    def _chosen(self) -> list[int]:
        ticked = [n + 1 for n in range(self.bands.count()) if self.bands.item(n).checkState() == Qt.CheckState.Checked]
        return list(self._before) if ticked == sorted(self._before) else ticked

    def _apply(self) -> None:
        session, bands, nodata = self._session, self._chosen, self._nodata
        shown = [self._before[channel] for channel in shown_channels(session.project.scenes[0], session.view)]

        def apply(project: Project) -> str:
            project.choose_bands(bands, nodata, **session.reporting)
            declared = "no nodata value is declared" if nodata is None else f"{nodata:g} is nodata"
            return f"Models and exports now get bands {listed(bands)}, and {declared}."

        def applied(_: str) -> None:
            """The bands on the map are counted among those in use."""
            if tuple(bands) != before:
                kept = len(set(shown).intersection(bands)) == 3
                session.adjust("view", channels=tuple(map(bands.index, shown)) if kept else None)

        before = self._before
        session.change(apply, applied)
