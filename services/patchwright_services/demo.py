"""Opening the demo."""

from pathlib import Path

import patchwright as pw
from patchwright.files import PROJECT_FILE, absolute
from patchwright.progress import OnEvent, ignore
from patchwright_services.preferences import demo_folder


def demo_project(folder: Path | None = None, *, on_event: OnEvent = ignore) -> pw.Project:
    """Generate the demo, or reopen one that is there already, with whatever the user did to it."""
    path = absolute(folder or demo_folder())
    if (path / PROJECT_FILE).exists() and (project := pw.Project(path)).generated:
        return project
    return pw.create_demo(path, on_event=on_event)
