"""Import, export and the start of training on real buildings, through each interface.

python tests/benchmarks/main_job.py
"""

import itertools
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import median_seconds, timed

import patchwright as pw
from makers import DATA, cli

SITES = DATA / "buildings-five-sites"


def window(project, fresh):
    from driver import Driver
    from patchwright_ui.qt.application import create_application

    create_application()
    ui = Driver((1600, 960))
    print(f"window: project opened, planned and drawn in {timed(lambda: ui.open(project.folder)):.2f} s")

    def export():
        ui.type(ui.space.export.folder.line, fresh(), enter=False)
        ui.click(ui.space.export.controls.start)
        ui.until(ui.space.export.controls.start.isEnabled)

    ui.tab("Export")
    print(f"window: export {median_seconds(export):.1f} s")
    ui.tab("Train")
    controls, middle = ui.space.train.controls, ui.map.viewport().rect().center()
    ui.click(controls.start)
    print(f"window: first step {timed(lambda: ui.until(lambda: 'Step' in controls.status.text())):.1f} s after Train")

    def zoom(notches):
        ui.wheel(middle, notches)
        ui.until(lambda: ui.map.is_drawn)
        ui.map.viewport().repaint()

    frames = [timed(lambda notches=notches: zoom(notches)) for notches in ([1] * 10 + [-1] * 10) * 5]
    print(f"window: zoom to redrawn overlays while training, median {1000 * statistics.median(frames):.0f} ms")
    ui.click(controls.stop)
    print(f"window: stopped in {timed(lambda: ui.until(controls.start.isEnabled)):.1f} s")
    ui.close()


def start_up():
    script = "from patchwright_ui import cli; from patchwright_ui.qt import application as a; import os\n"
    script += "app = a.create_application(); w = a.MainWindow(); w.show(); app.processEvents(); os._exit(0)"
    seconds = median_seconds(lambda: subprocess.run([sys.executable, "-c", script], check=True, capture_output=True), 5)
    print(f"start page shown in {seconds:.2f} s")


def main(folder):
    names = itertools.count()

    def fresh():
        return folder / str(next(names))

    def command(*arguments):
        assert cli(*arguments).returncode == 0

    start_up()
    project = pw.Project.create(fresh(), images=SITES / "images", labels=SITES / "labels")
    plan = pw.plan_patches(project)
    inputs = {"images": SITES / "images", "labels": SITES / "labels"}
    for name, from_python, arguments in (
        (
            "new",
            lambda: pw.Project.create(fresh(), **inputs),
            lambda: [fresh(), *(f"--{k}={v}" for k, v in inputs.items())],
        ),
        ("plan", lambda: pw.plan_patches(pw.Project(project.folder)).summary(), lambda: [project.folder]),
        ("export", lambda: pw.export_patches(plan, fresh()), lambda: [project.folder, fresh()]),
    ):
        by_command = median_seconds(lambda name=name, arguments=arguments: command(name, *arguments()))
        print(f"{name}: Python {median_seconds(from_python):.2f} s, command line {by_command:.2f} s")
    print(f"the plan has {len(plan):,} patches")
    window(project, fresh)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
