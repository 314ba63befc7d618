"""A comparison as one HTML file, which has no script and loads nothing."""

import base64
from collections.abc import Iterable
from html import escape
from pathlib import Path

import cv2
import numpy as np

from patchwright.arrays import Floats, Image
from patchwright.comparing.comparison import Comparison
from patchwright.comparing.outcome import Summary
from patchwright.comparing.summary import summarise
from patchwright.comparing.telling import class_table, conditions, table, verdict
from patchwright.comparing.views import Curve, curves, side_by_side, variant_colour
from patchwright.errors import PatchwrightError
from patchwright.files import PathName, absolute, write_text
from patchwright.settings import FIELDS

_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; max-width: 1180px; margin: 2em auto; padding: 0 1em;
       background: #1b1e24; color: #e6e8ec }
table { border-collapse: collapse; margin: 1em 0; font-variant-numeric: tabular-nums }
th, td { padding: 4px 10px; text-align: right; border-bottom: 1px solid #3a4150 }
th:first-child, td:first-child { text-align: left }
.best { font-weight: bold } .note { color: #a4abb8; margin: 0 } .key { margin-right: 1.5em; white-space: nowrap }
.pictures { overflow-x: auto } .pictures th, .pictures td { padding: 2px; border: 0; text-align: center }
img { width: 150px; display: block } svg { width: 560px; max-width: 100% }
svg text { fill: #a4abb8; font-size: 12px }
"""
#: Of a chart's plot: left, top, width and height.
_LEFT, _TOP, _WIDTH, _HEIGHT = 44, 28, 490, 230


def _table(rows: list[list[str]], best: str | None = None) -> str:
    def line(cells: list[str], tag: str) -> str:
        kind = ' class="best"' if tag == "td" and cells[0] == best else ""
        return f"<tr{kind}>{''.join(f'<{tag}>{escape(cell)}</{tag}>' for cell in cells)}</tr>"

    return f"<table>{line(rows[0], 'th')}{''.join(line(row, 'td') for row in rows[1:])}</table>" if rows else ""


def _chart(title: str, lines: list[Curve], steps: int) -> str:
    top = np.ceil(5 * max((line.high.max() for line in lines), default=1)) / 5 or 1

    def points(xs: Floats, ys: Floats) -> str:
        places = zip(_LEFT + xs / steps * _WIDTH, _TOP + (1 - ys / top) * _HEIGHT, strict=True)
        return " ".join(f"{x:.1f},{y:.1f}" for x, y in places)

    parts = [f'<text x="{_LEFT}" y="16">{title}, by step</text>']
    for share in np.linspace(0, 1, 5):
        x, y = _LEFT + share * _WIDTH, _TOP + (1 - share) * _HEIGHT
        parts.append(f'<path d="M{_LEFT},{y}h{_WIDTH}" stroke="#3a4150"/>')
        parts.append(f'<text x="{_LEFT - 6}" y="{y + 4}" text-anchor="end">{share * top:.2f}</text>')
        parts.append(f'<text x="{x}" y="{_TOP + _HEIGHT + 18}" text-anchor="middle">{share * steps:,.0f}</text>')
    for line in lines:
        band = f"{points(line.steps, line.low)} {points(line.steps[::-1], line.high[::-1])}"
        parts.append(f'<polygon points="{band}" fill="{line.colour}" opacity="0.15"/>')
        parts.append(
            f'<polyline points="{points(line.steps, line.mean)}" fill="none" stroke="{line.colour}" stroke-width="2"/>'
        )
    return f'<svg viewBox="0 0 560 285" role="img" aria-label="{title}">{"".join(parts)}</svg>'


def _picture(rgba: Image) -> str:
    png = cv2.imencode(".png", cv2.cvtColor(np.ascontiguousarray(rgba), cv2.COLOR_RGBA2BGRA))[1]
    return f'<td><img alt="" src="data:image/png;base64,{base64.b64encode(png.tobytes()).decode()}"></td>'


def _pictures(columns: list[tuple[str, list[Image]]]) -> str:
    titles = "".join(f"<th>{escape(title)}</th>" for title, _ in columns)
    rows = zip(*(pictures for _, pictures in columns), strict=False)
    body = "".join(f"<tr>{''.join(map(_picture, row))}</tr>" for row in rows)
    return f'<div class="pictures"><table><tr>{titles}</tr>{body}</table></div>'


def _notes(lines: Iterable[str]) -> str:
    return "".join(f'<p class="note">{escape(line)}</p>' for line in lines)


def _settings(comparison: Comparison) -> list[list[str]]:
    """Those in which variants differ come first."""
    design = comparison.design
    own = [design.settings(one, design.seeds[0]).by_field() for one in design.variants]
    rows = [
        [field.title or name, *("auto" if values[name] is None else str(values[name]) for values in own)]
        for name, field in FIELDS.items()
    ]
    return [["Setting", *(one.name for one in design.variants)], *sorted(rows, key=lambda row: len(set(row[1:])) == 1)]


def save_report(comparison: Comparison, path: PathName, summary: Summary | None = None) -> None:
    """Of the runs that have finished. It holds a few patches of the imagery."""
    path, summary = report_path(path), summary or summarise(comparison)
    title = escape(f"{comparison.folder.parents[1].name}: comparison {comparison.name}")
    key = (
        f'<span class="key"><span style="color:{variant_colour(n)}">■</span> {escape(row.name)}</span> '
        for n, row in enumerate(summary.variants)
    )
    parts = [
        '<!DOCTYPE html><html lang="en"><head><meta charset="utf-8">',
        f'<meta name="viewport" content="width=device-width"><title>{title}</title><style>{_STYLE}</style></head>',
        f"<body><h1>{title}</h1><p>{escape(verdict(summary))}</p>",
        _table(table(summary), summary.winner),
        _notes(conditions(comparison.design, summary)),
        _table(class_table(summary), summary.winner),
        "<h2>Curves</h2>",
        *(_chart(name, lines, summary.steps) for name, lines in curves(comparison).items()),
        f"<p>{''.join(key)}</p>",
        _notes(["A line is the mean of the seeds, and its band their range. Each variant trains on its own loss."]),
        "<h2>Predictions</h2>",
        _notes(["From the first seed's models. Black is background, grey has no label, and dark red is not scored."]),
        _pictures(side_by_side(comparison)),
        "<h2>Settings</h2>",
        _table(_settings(comparison)),
        "</body></html>",
    ]
    write_text(path, "\n".join(parts) + "\n")


def report_path(name: PathName) -> Path:
    """Checked, so that a slip neither replaces another kind of file nor comes to light after hours of training."""
    path = absolute(name)
    if path.suffix.lower() not in (".html", ".htm"):
        raise PatchwrightError(path, "is not the name of a web page", "Let it end in .html.")
    if not path.parent.is_dir():
        raise PatchwrightError(path.parent, "is not a folder", "Create it, or choose another.")
    return path
