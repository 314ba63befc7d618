"""How the map shows a prediction."""

import html
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from patchwright.learning.runs import Run
from patchwright.prediction.spec import PredictSpec
from patchwright.view_spec import ViewSpec
from patchwright_services.prediction_pictures import Stored, prediction_key
from patchwright_ui.qt.reviewer import Reviewer
from patchwright_ui.qt.session import Session
from patchwright_ui.qt.widgets.basics import column, heading, label, show_text
from patchwright_ui.qt.widgets.spec_form import Choice, Number

_LAYERS = {"classes": "Classes", "uncertainty": "Uncertainty", "errors": "Errors"}
_MOST_LISTED = 24


class PredictionLooks(QWidget):
    def __init__(self, session: Session, reviewer: Reviewer) -> None:
        super().__init__()
        self._session, self._reviewer = session, reviewer
        edit = partial(session.adjust, "view")
        self._layer = Choice(ViewSpec, "prediction_layer", edit, _LAYERS)
        self._opacity = Number(ViewSpec, "prediction_opacity", edit, step=0.02, unit="%", slider=1)
        self._threshold = Number(
            PredictSpec, "threshold", partial(session.adjust, "prediction"), step=0.01, decimals=2, slider=1
        )
        self.origin, self.key = label("", "muted"), label("", "muted")
        self.key.setTextFormat(Qt.TextFormat.RichText)
        self.setLayout(
            column(heading("On the map"), self.origin, self._layer, self.key, self._threshold, self._opacity)
        )
        for signal in (
            session.view_changed,
            session.prediction_changed,
            session.content_changed,
            reviewer.source_changed,
        ):
            signal.connect(self._show)
        self._show()

    def _show(self) -> None:
        session, source = self._session, self._reviewer.source
        self._layer.display(session.view)
        self._opacity.display(session.view)
        self._threshold.display(session.prediction)
        entries = prediction_key(source, session.view.prediction_layer, session.project.classes)
        key = (
            f"<span style='color:{html.escape(colour)}'>■</span>&nbsp;{html.escape(name)}"
            for name, colour in entries[:_MOST_LISTED]
        )
        show_text(self.key, " &nbsp; ".join(key))
        text = "Arriving…" if source else "This scene has no prediction yet."
        if isinstance(source, Stored):
            model = Path(source.record.header.model)
            name = (
                Run(session.project.folder / "runs" / model.parent.name).title
                if model.parent.parent.name == "runs"
                else model.name
            )
            text = f"{'The scene' if source.record.header.whole else 'A part of the scene'}, by {name}."
        self.origin.setText(text)
