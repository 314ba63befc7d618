"""Working the real window with mouse and key events."""

import time

from PySide6.QtCore import QEvent, QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QColor, QContextMenuEvent, QDragEnterEvent, QDropEvent, QMouseEvent, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QApplication,
    QFileDialog,
    QLineEdit,
    QMessageBox,
    QStyle,
    QStyleOptionSlider,
    QWidget,
)

from patchwright_ui.qt.window import MainWindow

LEFT, RIGHT, NONE = Qt.MouseButton.LeftButton, Qt.MouseButton.RightButton, Qt.MouseButton.NoButton
PLAIN, CTRL = Qt.KeyboardModifier.NoModifier, Qt.KeyboardModifier.ControlModifier
SHIFT, MIDDLE = Qt.KeyboardModifier.ShiftModifier, Qt.MouseButton.MiddleButton
Key = Qt.Key
LIMIT_S = 180


class Driver:
    def __init__(self, size=(1500, 950)):
        self.window = MainWindow()
        self.window.resize(*size)
        self.window.show()
        QTest.qWaitForWindowActive(self.window)

    @property
    def space(self):
        return self.window.workspace

    @property
    def session(self):
        return self.space.session

    @property
    def map(self):
        return self.space.map.view

    def until(self, condition, seconds=LIMIT_S):
        """The limit only ends a test that hangs."""
        deadline = time.monotonic() + seconds
        while True:
            QApplication.processEvents()
            QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
            if result := condition():
                return result
            assert time.monotonic() < deadline, "the window never got there"
            time.sleep(0.001)

    def settle(self):
        for _ in range(2):  # Painting may ask for more work.
            self.until(lambda: self.space and self.session.idle)

    def open(self, folder):
        self.window.open_project(folder)
        self.settle()

    def find(self, kind):
        return self.until(lambda: next((one for one in self.window.findChildren(kind) if one.isVisible()), None))

    def click(self, widget, position=None, button=LEFT):
        assert widget.isVisible() and widget.isEnabled()
        QTest.mouseClick(widget, button, PLAIN, position or widget.rect().center())

    def tick(self, checkbox):
        self.click(checkbox, QPoint(8, checkbox.height() // 2))

    def press(self, key, modifier=PLAIN):
        self.window.activateWindow()
        QTest.qWaitForWindowActive(self.window)
        QTest.keyClick(QApplication.focusWidget() or self.window, key, modifier)

    def type(self, widget, text, *, enter=True):
        widget.setFocus()
        QTest.keyClick(widget, Key.Key_A, CTRL)
        QTest.keyClicks(widget, str(text))
        if enter:
            QTest.keyClick(widget, Key.Key_Return)

    def control(self, name):
        return self.space.findChild(QWidget, name)

    def set(self, name, text):
        self.type(self.control(name).box, text)
        self.settle()

    def choose(self, combo, text):
        QTest.keyClick(combo, Key.Key_Home)
        for _ in range(combo.findText(text)):
            QTest.keyClick(combo, Key.Key_Down)
        assert combo.currentText() == text

    def tab(self, title):
        for tabs in (self.space.steps, self.space.drawer):
            for index in range(tabs.count()):
                if tabs.tabText(index) == title:
                    self.click(tabs.tabBar(), tabs.tabBar().tabRect(index).center())
        self.settle()

    def move(self, widget, position, buttons=NONE, held=PLAIN):
        place, self.moved_at = QPointF(position), time.perf_counter()
        QApplication.sendEvent(
            widget, QMouseEvent(QEvent.Type.MouseMove, place, widget.mapToGlobal(place), NONE, buttons, held)
        )

    def drag(self, widget, start, stops, each=lambda: None):
        QTest.mousePress(widget, LEFT, PLAIN, start)
        for stop in stops:
            self.move(widget, stop, LEFT)
            each()
        QTest.mouseRelease(widget, LEFT, PLAIN, stops[-1])

    def slide(self, name, offsets, each):
        """Drag a slider's handle through these offsets in screen points, without letting go."""
        slider, option = self.control(name).slider, QStyleOptionSlider()
        assert slider.isVisible()
        slider.initStyleOption(option)
        handle = slider.style().subControlRect(
            QStyle.ComplexControl.CC_Slider, option, QStyle.SubControl.SC_SliderHandle, slider
        )
        self.drag(slider, handle.center(), [handle.center() + QPoint(offset, 0) for offset in offsets], each)

    def wheel(self, position, notches):
        viewport, place = self.map.viewport(), QPointF(position)
        event = QWheelEvent(
            place,
            viewport.mapToGlobal(place),
            QPoint(),
            QPoint(0, 120 * notches),
            NONE,
            PLAIN,
            Qt.ScrollPhase.NoScrollPhase,
            False,
        )
        QApplication.sendEvent(viewport, event)

    def click_map(self, x, y, button=LEFT, held=PLAIN):
        self.map.setFocus()
        self.move(self.map.viewport(), self.map.to_screen(x, y), held=held)
        QTest.mouseClick(self.map.viewport(), button, held, self.map.to_screen(x, y))

    def drag_map(self, *places, button=LEFT, held=PLAIN):
        """Through places in the scene's pixels, as they lie when the drag begins."""
        self.map.setFocus()
        viewport, (start, *stops) = self.map.viewport(), [self.map.to_screen(*place) for place in places]
        QTest.mousePress(viewport, button, held, start)
        for stop in stops:
            self.move(viewport, stop, button, held)
        QTest.mouseRelease(viewport, button, held, stops[-1])

    def trace(self, key, *places):
        """Pick a tool, click these places, and finish with Enter."""
        self.press(key)
        for place in places:
            self.click_map(*place)
        self.press(Key.Key_Return)

    @property
    def told(self):
        banner = self.space.map.banner
        return banner.message.text() if banner.isVisible() else ""

    def click_item(self, view, index, button=LEFT):
        view.setFocus()
        self.click(view.viewport(), view.visualRect(index).center(), button)

    def context_menu(self, view, index):
        place = view.visualRect(index).center()
        event = QContextMenuEvent(QContextMenuEvent.Reason.Mouse, place, view.viewport().mapToGlobal(place))
        QApplication.sendEvent(view.viewport(), event)

    def toggle_layer(self, key):
        tree = self.space.layers.tree
        area = tree.visualItemRect(self.space.layers.items[key])
        self.click(tree.viewport(), QPoint(area.left() + 9, area.center().y()))
        self.settle()

    def menu(self, title, text):
        bar = self.window.menuBar()
        self.click(
            bar, bar.actionGeometry(next(a for a in bar.actions() if a.text().replace("&", "") == title)).center()
        )
        self.pick(text)

    def pick(self, text):
        def entry():
            menu = QApplication.activePopupWidget()
            return menu and next(((menu, a) for a in menu.actions() if a.text().replace("&", "") == text), None)

        menu, action = self.until(entry, 20)
        self.click(menu, menu.actionGeometry(action).center())

    def give_files(self, *paths):
        dialog = self.find(QFileDialog)
        QTest.qWaitForWindowActive(dialog)  # Without the focus, the dialog overwrites what is typed.
        dialog.setDirectory(str(paths[0].parent))
        names = " ".join(f'"{path.name}"' for path in paths) if paths[1:] else paths[0].name
        self.type(dialog.findChild(QLineEdit, "fileNameEdit"), names)

    def drop(self, *paths):
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(path) for path in paths])
        place, copy = QPointF(self.window.rect().center()), Qt.DropAction.CopyAction
        for event in (QDragEnterEvent(place, copy, data, LEFT, PLAIN), QDropEvent(place, copy, data, LEFT, PLAIN)):
            QApplication.sendEvent(self.window.windowHandle(), event)

    def answer(self, text="OK"):
        """Press a button of the message box, and return what the box said."""
        box = self.find(QMessageBox)
        said = box.text()
        self.click(next(button for button in box.buttons() if button.text().replace("&", "") == text))
        return said

    def points(self, measure, name="training"):
        """Of the first such line that the training charts show."""
        return next((line.points for line in self.space.curves.charts.lines.get(measure, ()) if line.name == name), [])

    def picture(self):
        return self.map.viewport().grab().toImage()

    def colour_at(self, x, y):
        return QColor(self.picture().pixel(self.map.to_screen(x, y))).getRgb()[:3]

    def close(self):
        self.window.shut_down()
        self.window.deleteLater()
        self.until(lambda: True)
