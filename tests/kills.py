"""Killing the window at random moments while it edits. Run as a script, this is the window."""

import hashlib
import os
import random
import subprocess
import sys
import time

import pyogrio
import shapely


def digest(ids, values, shapes):
    rows = zip(map(int, ids), map(int, values), map(shapely.get_coordinates, shapes), strict=True)
    return hashlib.sha256(repr([(fid, value, xy.tobytes()) for fid, value, xy in rows]).encode()).hexdigest()


def kill_while_editing(folder, seed):
    """Fails if GDAL cannot read the file, or it lacks an edit that was shown as saved.

    Returns the number of edits shown as saved, and whether the kill fell within a write.
    """
    with subprocess.Popen([sys.executable, __file__, folder, str(seed)], stdout=subprocess.PIPE, text=True) as child:
        first = child.stdout.readline()
        time.sleep(random.Random(seed).uniform(0.2, 1.2))
        assert child.poll() is None, "the window ended by itself"
        child.kill()
        lines = [line.split() for line in (first, *child.stdout) if line.endswith("\n")]
    in_write = (folder / "labels.gpkg-wal").exists()
    frame = pyogrio.read_dataframe(folder / "labels.gpkg", layer="labels", fid_as_index=True)
    last_saved = max(index for index, (word, _) in enumerate(lines) if word == "saved")
    assert digest(frame.index, frame["class"], frame.geometry) in [seen for _, seen in lines[last_saved:]]
    assert len(pyogrio.read_bounds(folder / "labels.gpkg", layer="labels", bbox=tuple(frame.total_bounds))[0]) == len(
        frame
    )
    return sum(word == "made" for word, _ in lines[:last_saved]), in_write


def edit_for_ever(folder, seed):
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    from driver import CTRL, Driver, Key
    from patchwright_ui.qt.application import create_application

    _application, chance, ui = create_application(), random.Random(seed), Driver((1200, 700))
    ui.open(folder)

    def report(word):
        table = ui.session.project.labels
        print(word, digest(table.ids, table.values, table.shapes), flush=True)

    ui.session.content_changed.connect(lambda: report("made"))
    ui.session.saver.synced.connect(lambda: ui.space.status.saved.text() == "✓ Saved" and report("saved"))
    report("saved")
    while True:
        x, y = (chance.uniform(0, side - 60) for side in (ui.session.scene.width, ui.session.scene.height))
        key = chance.choice([Key.Key_R, Key.Key_R, Key.Key_B, Key.Key_E, Key.Key_M, Key.Key_Z])
        ui.press(key, *[CTRL] * (key == Key.Key_Z))
        if key != Key.Key_Z:
            ui.drag_map((x, y), (x + 30, y + 20), (x + 50, y + 50))
        if key == Key.Key_M:
            ui.press(Key.Key_Delete)
            ui.press(Key.Key_Escape)
        pause = time.monotonic() + chance.uniform(0, 0.02)
        ui.until(lambda pause=pause: time.monotonic() > pause)


if __name__ == "__main__":
    from pathlib import Path

    edit_for_ever(Path(sys.argv[1]), int(sys.argv[2]))
