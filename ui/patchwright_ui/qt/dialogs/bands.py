"""Choosing the bands that models learn from, and a nodata value."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLineEdit, QListWidget, QListWidgetItem, QWidget

from patchwright.errors import PatchwrightError
from patchwright.imagery.scene import Scene, open_raster
from patchwright.project import Project
from patchwright.wording import listed
from patchwright_ui.qt.dialogs.form import FormDialog
from patchwright_ui.qt.session import Session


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
        self.note.setText(
            "For all scenes. A pixel is nodata where all these bands have that value, or where the file says so. "
            "Earlier models keep the bands that they were trained on."
        )
        self.bands.itemChanged.connect(lambda: self.go.setEnabled(bool(self._chosen)))
        self.accepted.connect(self._apply)

    @property
    def _chosen(self) -> list[int]:
        ticked = [n + 1 for n in range(self.bands.count()) if self.bands.item(n).checkState() == Qt.CheckState.Checked]
        return list(self._before) if ticked == sorted(self._before) else ticked

    def _apply(self) -> None:
        session, before, bands, text = self._session, self._before, self._chosen, self.nodata.text().strip()

        def apply(project: Project) -> str:
            try:
                nodata = float(text.replace("−", "-")) if text else None
            except ValueError:
                raise PatchwrightError(
                    "Nodata value", f"'{text}' is no number", "Write it as 255 or -9999.5."
                ) from None
            project.choose_bands(bands, nodata, **session.reporting)
            return f"Models and exports now get bands {listed(bands)}."

        def applied(_: str) -> None:
            if tuple(bands) != before:  # Those that are shown are counted among those in use.
                session.adjust("view", channels=None)

        session.change(apply, applied)
