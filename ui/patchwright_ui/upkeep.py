"""Commands that look after a project: checks, backups and moved imagery."""

from pathlib import Path
from typing import Annotated

import typer

import patchwright as pw
from patchwright.files import project_folder
from patchwright.wording import counted
from patchwright_ui.console import print_json, reporting, tell
from patchwright_ui.options import Json, ProjectFolder

_MOST_LISTED = 50


def check(
    project: ProjectFolder,
    fix: Annotated[bool, typer.Option("--fix", help="Make a backup, then apply the safe fixes.")] = False,
    as_json: Json = False,
) -> None:
    """List invalid rings, duplicates, slivers, overlaps between classes, and labels off the imagery."""
    from patchwright.checks import KINDS, count_findings
    from patchwright_services.findings import TITLES, describe_finding

    opened = pw.Project(project)
    findings, fixed = pw.check_labels(opened), 0
    if fix and findings.safe.any():
        tell(f"Backed up to {pw.back_up(opened.folder).folder}.")
        opened.apply(pw.fix_findings(opened.content, findings[findings.safe]))
        findings, fixed = pw.check_labels(opened), int(findings.safe.sum())
    if as_json:
        columns = (findings.kind, findings.label, findings.other, findings.safe)
        faults = [
            {"kind": KINDS[kind], "label": label, "other": None if other < 0 else other, "safe": safe}
            for kind, label, other, safe in zip(*(column.tolist() for column in columns), strict=True)
        ]
        print_json({"fixed": fixed, "counts": count_findings(findings), "faults": faults})
        return
    for row in range(min(len(findings), _MOST_LISTED)):
        details = describe_finding(opened.content, findings, row)
        print(f"{TITLES[findings.kind[row]]}, label {findings.label[row]}: {details}")
    if len(findings) > _MOST_LISTED:
        print(f"and {len(findings) - _MOST_LISTED:,} more, which --json lists")
    lead = f"Fixed {counted(fixed, 'fault')}. " if fix else ""
    safe = f"; --fix mends {findings.safe.sum():,}" if findings.safe.any() else ""
    print(f"{lead}{counted(len(findings), 'fault')} in {counted(len(opened.labels), 'label')}{safe}.")


def backup(project: ProjectFolder) -> None:
    """Copy the labels and settings to the project's folder 'backups'."""
    made = pw.back_up(pw.Project(project).folder)
    print(f"{made.folder} holds {counted(made.labels, 'label')}.")


def restore(
    project: ProjectFolder,
    source: Annotated[
        str | None, typer.Argument(metavar="[BACKUP]", help="A backup's name, or the path of a copy of the labels.")
    ] = None,
) -> None:
    """Restore damaged files, or else the labels, from a backup. With none named, list the backups."""
    from patchwright_services.rescue import all_copies

    folder = project_folder(project)
    copies = all_copies(folder)
    if source is not None:
        chosen = next((copy.folder for copy in copies if copy.name == source), Path(source))
        for path in pw.restore_backup(folder, chosen):
            tell(f"The replaced {path.name} is kept in {path.parent}.")
        print(f"Restored {folder}, which now has {counted(len(pw.Project(folder).labels), 'label')}.")
    elif copies:
        for copy in copies:
            rescued = "" if copy.folder.is_relative_to(folder) else ", with edits that could not be saved"
            print(f"{copy.name}  {counted(copy.labels, 'label')}{rescued}")
    else:
        raise pw.PatchwrightError(folder, "has no backup", "Name a copy of its labels.gpkg, if you have one.")


def relink(
    project: ProjectFolder,
    place: Annotated[Path, typer.Argument(help="The folder that the imagery has moved to, or one of its files.")],
) -> None:
    """Find scenes whose files have moved."""
    with reporting() as on_event:
        outcome = pw.Project(project).relink_scenes(place, on_event=on_event)
    print(outcome)
