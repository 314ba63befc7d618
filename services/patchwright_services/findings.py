"""Faults in labels, in words."""

import shapely

from patchwright.checks import DUPLICATE, INVALID, OVERLAP, SLIVER, Findings
from patchwright.labels.content import Content
from patchwright.labels.shaping import mean_width

#: By kind.
TITLES = ("Invalid ring", "Duplicate", "Sliver", "Overlap", "Off the imagery")
FIXES = ("Repair", "Delete copy", "Delete", "Trim", "Delete")


def describe_finding(content: Content, findings: Findings, row: int) -> str:
    names = {one.value: one.name for one in content.classes}
    own, other = (content.labels.with_ids(ids[[row]]) for ids in (findings.label, findings.other))
    name, kind = names[own.values[0]], findings.kind[row]
    if kind == INVALID:
        return f"{name}: {shapely.is_valid_reason(own.shapes[0]).partition('[')[0].lower()}"
    if kind == SLIVER:
        return f"{name}: {mean_width(own.shapes[0]) / findings.pixel[row]:.2f} px wide on average"
    if kind in (DUPLICATE, OVERLAP):
        return (
            f"{name} {'repeats' if kind == DUPLICATE else 'lies under'} label {other.ids[0]}, {names[other.values[0]]}"
        )
    return f"{name}: no scene has pixels there"
