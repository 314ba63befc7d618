"""The sampling settings, and the counts that follow them."""

from functools import partial

import numpy as np
from PySide6.QtWidgets import QWidget

from patchwright.sampling.resolution import automatic_pixel_size
from patchwright.sampling.spec import SamplingSpec
from patchwright.sampling.suggest import Suggestion, suggest_sizes
from patchwright_ui.qt.dialogs.split import RemakeSplitDialog
from patchwright_ui.qt.session import Session
from patchwright_ui.qt.theme import STRATEGY_NAMES
from patchwright_ui.qt.widgets.basics import STRETCH, allow, button, column, heading, label, row, show_text
from patchwright_ui.qt.widgets.figures import Figures
from patchwright_ui.qt.widgets.fold import Fold
from patchwright_ui.qt.widgets.spec_form import Choice, Number, Switch, display_all


class SamplingPanel(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._edit = partial(session.adjust, "sampling")
        number, switch = (
            partial(Number, SamplingSpec, edited=self._edit),
            partial(Switch, SamplingSpec, edited=self._edit),
        )

        def limited(name: str, attribute: str) -> Number:
            return number(
                name,
                unit="px",
                slider=2048,
                automatic=lambda spec: getattr(spec, attribute),
                most=lambda spec: SamplingSpec.most(name, spec.patch_size_px),
            )

        d_min, jitter = limited("d_min_px", "d_min"), limited("jitter_px", "jitter")
        ratio = number("background_ratio", step=0.01, unit="%", slider=0.6)
        stride = limited("stride_px", "stride")
        count = number(
            "random_count", step=50, automatic=lambda _: 1 if session.plan is None else len(session.plan.centred)
        )
        more = Fold("More", number("min_object_px", unit="px"), switch("keep_whole"), switch("boundary_anchors"))
        self._only_for = {"object": (d_min, jitter, ratio, more), "grid": (stride,), "random": (count,)}
        self.figures = Figures(
            {
                "patches": "patches",
                "object_patches": "on objects",
                "background_patches": "background",
                "objects_whole": "objects whole",
                "objects_cut": "cut/too large",
                "objects_missed": "missed",
            }
        )
        self.notices, self.split = label("", "warning"), label("", "muted")
        self._notices_heading = heading("Notices")
        self.suggest = button("Suggest sizes", self._suggest, symbol="auto-fix")
        self.remake = button("Remake…", lambda: RemakeSplitDialog(self, session).open(), tip="Assign all ground anew")
        self.setLayout(
            column(
                self.figures,
                Choice(SamplingSpec, "strategy", self._edit, STRATEGY_NAMES),
                number("patch_size_px", step=32, unit="px", slider=1024),
                d_min,
                jitter,
                ratio,
                stride,
                count,
                number("seed"),
                number("pixel_size_m", step=0.05, decimals=3, unit="m", automatic=self._native_size),
                self.suggest,
                more,
                row(heading("Split"), STRETCH, self.remake),
                self.split,
                self._notices_heading,
                self.notices,
                STRETCH,
                margin=12,
                spacing=8,
            )
        )
        for signal in (session.settings_changed, session.plan_changed):
            signal.connect(self._display)
        self._display()

    def _native_size(self, _: SamplingSpec) -> float | None:
        scenes = self._session.project.scenes
        return automatic_pixel_size(scenes) or float(np.median([s.pixel_size_m for s in scenes] or [1]))

    def _suggest(self) -> None:
        def take(suggestion: Suggestion) -> None:
            self._edit(pixel_size_m=suggestion.pixel_size_m, patch_size_px=suggestion.patch_size_px)
            self._session.told.emit(suggestion.reason)

        if (plan := self._session.plan) is not None:
            self._session.change(lambda _: suggest_sizes(plan), take)

    def _display(self) -> None:
        session = self._session
        spec, plan, counts = session.settings.sampling, session.plan, dict(session.counts)
        display_all(self, spec)
        for strategy, controls in self._only_for.items():
            for control in controls:
                control.setVisible(strategy == spec.strategy)
        if plan is not None and plan.spec.strategy != "object":
            del counts["object_patches"], counts["background_patches"]
        self.figures.display(counts)
        show_text(self.notices, "\n\n".join(session.notices))
        self._notices_heading.setVisible(bool(session.notices))
        allow(self.suggest, session.obstacle, "Choose the pixel size and patch size from the objects' sizes.")
        text = f"Target {'/'.join(map(str, spec.split))}."
        if plan is not None and (objects := plan.layout.class_counts.sum(axis=1)).any():
            shares = "/".join(f"{share:.0f}" for share in 100 * objects / objects.sum())
            text += f" Actual {shares}.\nPixels shared between splits: {counts['shared_pixels']:,}."
        self.split.setText(text)
