"""The three strategies side by side, as a small chart."""

from dataclasses import dataclass

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent

from patchwright.sampling.comparison import MOST_MASKS, StrategyProfile, compare_strategies
from patchwright.sampling.plan import PatchPlan
from patchwright.wording import listed
from patchwright_ui.qt.session import Session
from patchwright_ui.qt.theme import COLOURS, STRATEGY_NAMES
from patchwright_ui.qt.widgets.basics import plain_tip
from patchwright_ui.qt.widgets.lazy import LazyWidget

_MARGIN, _NAMES, _HEADER, _FOOTER = 10, 112, 38, 36
_WRAP = Qt.AlignmentFlag.AlignBottom | Qt.TextFlag.TextWordWrap


@dataclass(frozen=True)
class _Bar:
    #: Lengths from 0 to 1, laid end to end, with their colours.
    segments: list[tuple[float, str | QColor]]
    text: str


def _bars(profile: StrategyProfile, profiles: list[StrategyProfile], plan: PatchPlan) -> dict[str, _Bar]:
    colour = COLOURS["accent" if profile.strategy == plan.spec.strategy else "muted"]

    def share(value: float) -> _Bar:
        return _Bar([(value, colour)], f"{value:.0%}")

    def relative(field: str, text: str) -> _Bar:
        return _Bar([(getattr(profile, field) / max(1, *(getattr(p, field) for p in profiles)), colour)], text)

    foreground = max(1e-9, *(sum(p.class_shares.values()) for p in profiles))
    classes: list[tuple[float, str | QColor]] = [
        (profile.class_shares[one.name] / foreground, one.colour) for one in plan.project.classes
    ]
    partly = profile.objects_seen - profile.objects_whole
    return {
        "Patches": relative("patches", f"{profile.patches:,}"),
        "Empty patches": share(profile.empty_share),
        "Object pixels, by class": _Bar(classes, f"{sum(profile.class_shares.values()):.1%}"),
        "Objects whole / seen": _Bar(
            [(profile.objects_whole, colour), (partly, COLOURS["disabled"])],
            f"{profile.objects_whole:.0%} / {profile.objects_seen:.0%}",
        ),
        "Redundancy": relative("redundancy", f"{profile.redundancy:.1f}×"),
        "Unverified ground": share(profile.unverified_share),
    }


def _class_shares(profile: StrategyProfile) -> str:
    shares = listed(f"{name} {share:.1%}" for name, share in profile.class_shares.items())
    return f"{STRATEGY_NAMES[profile.strategy]}, share of the pixels: {shares}"


class StrategiesPanel(LazyWidget):
    def __init__(self, session: Session) -> None:
        super().__init__(session.plan_changed)
        self._session, self._lane = session, session.new_lane()
        self._plan: PatchPlan | None = None
        self.profiles: list[StrategyProfile] = []

    def refresh(self) -> None:
        plan = self._session.plan

        def show(profiles: list[StrategyProfile]) -> None:
            self._plan, self.profiles = plan, profiles
            self.setToolTip(plain_tip("\n".join(map(_class_shares, profiles))) if profiles else "")
            self.update()

        if plan is None or self._session.obstacle:
            show([])
        else:
            outdated = lambda: self._session.plan is not plan or self._lane.closed  # noqa: E731
            self._lane.run(lambda: compare_strategies(plan, cancel=outdated), show, key="compare")
            self.update()

    def paintEvent(self, _: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setPen(COLOURS["muted"])
            if self._plan is None or not self.profiles:
                painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, self._session.obstacle or "Comparing…")
                return
            painter.setOpacity(1 if self._plan is self._session.plan else 0.4)
            footer = (
                "Training split. Redundancy is how many patches hold a sampled pixel. Unverified ground has no label "
                f"and is in no complete area. Pixel shares are counted on up to {MOST_MASKS} patches."
            )
            area = QRectF(self.rect()).adjusted(_MARGIN, 0, -_MARGIN, -4)
            painter.drawText(area, _WRAP, footer)
            height = min(48, (area.height() - _HEADER - _FOOTER) / len(self.profiles))
            for line, profile in enumerate(self.profiles):
                top = _HEADER + line * height
                bars = _bars(profile, self.profiles, self._plan)
                width = (area.width() - _NAMES) / len(bars)
                painter.setPen(COLOURS["text"])
                name = QRectF(_MARGIN, top, _NAMES, height)
                painter.drawText(name, Qt.AlignmentFlag.AlignVCenter, STRATEGY_NAMES[profile.strategy])
                for place, (title, bar) in enumerate(bars.items()):
                    left = _MARGIN + _NAMES + place * width
                    _paint_bar(painter, QRectF(left, top + 4, width - 14, height - 10), bar)
                    if not line:
                        painter.setPen(COLOURS["muted"])
                        painter.drawText(QRectF(left, 0, width - 14, _HEADER), _WRAP, title)


def _paint_bar(painter: QPainter, cell: QRectF, bar: _Bar) -> None:
    track = QRectF(cell.left(), cell.center().y() + 5, cell.width(), 8)
    painter.fillRect(track, COLOURS["raised"])
    left = track.left()
    for share, colour in bar.segments:
        painter.fillRect(QRectF(left, track.top(), share * track.width(), track.height()), QColor(colour))
        left += share * track.width()
    painter.setPen(COLOURS["text"])
    painter.drawText(track.topLeft() - QPointF(0, 4), bar.text)
