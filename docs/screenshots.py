"""Remake the manual's pictures from the generated demo: python docs/screenshots.py"""

import os
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent


def main():
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    sys.path.insert(0, str(HERE.parent / "tests"))
    from PySide6.QtWidgets import QWidget

    from driver import Driver, Key
    from patchwright_ui.qt.application import create_application
    from patchwright_ui.qt.theme import choose_theme

    create_application()
    ui = Driver((1440, 880))

    def save(name, window=ui.window):
        ui.settle()
        window.grab().save(str(HERE / "images" / f"{name}.png"))

    ui.click(ui.window.start.demo)
    ui.settle()
    ui.map.zoom_to((720, 420, 1020, 700))
    save("sampling")
    ui.tab("Data")
    choose_theme("light")
    save("light")
    choose_theme("dark")
    labels = ui.session.plan.layout.placed[0]
    centres = labels.bounds.reshape(-1, 2, 2).mean(axis=1)
    x, y = centres[abs(centres - (870, 560)).sum(axis=1).argmin()]
    ui.map.zoom_to((x - 40, y - 40, x + 40, y + 40))
    ui.trace(Key.Key_M, (x, y))
    ui.tab("Checks")
    save("labelling")
    ui.press(Key.Key_Escape)
    ui.press(Key.Key_I)
    ui.map.zoom_to((720, 420, 1020, 700))
    ui.tab("Augment")
    save("augment")
    ui.tab("Train")
    ui.set("steps", 400)
    ui.click(ui.space.train.controls.start)
    ui.until(lambda: ui.space.train.controls.bar.value() > 310, seconds=900)
    save("training")
    ui.until(ui.space.train.controls.start.isEnabled, seconds=900)
    ui.tab("Review")
    ui.click(ui.space.predict.controls.start)
    ui.until(lambda: ui.map.reviewer.desk.queue)
    ui.press(Key.Key_D)
    ui.map.zoom_by(0.5)
    save("review")
    ui.tab("Sample")
    ui.set("patch_size_px", 96)
    ui.tab("Train")
    ui.click(ui.space.train.compare)
    window = ui.space.train.comparer
    window.resize(1240, 680)
    for name, value in (("seeds", 2), ("steps", 100)):
        ui.type(window.findChild(QWidget, name).box, value)
    ui.click(window.controls.start)
    ui.until(lambda: not window.controls.running, seconds=1800)
    save("comparing", window)
    ui.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["PATCHWRIGHT_HOME"] = home
        main()
