"""The window as a whole: the way through, its layout, its themes, and what it says when something cannot be done."""

import re

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QImage
from PySide6.QtWidgets import QAbstractButton, QComboBox, QPushButton, QSlider

import patchwright as pw
from driver import CTRL, Driver, Key
from makers import state
from patchwright_services.fault_log import log_path
from patchwright_ui.qt.theme import ROLES, choose_theme
from patchwright_ui.qt.widgets.fold import Fold
from patchwright_ui.qt.widgets.spec_form import Control, Switch

STEPS = ["Data", "Label", "Sample", "Augment", "Train", "Review", "Export"]


def pages(ui):
    """Show each step and each page of details, with all folds open."""
    for fold in ui.space.findChildren(Fold):
        fold.toggle.click()
    for tabs in (ui.space.steps, ui.space.drawer):
        for index in range(tabs.count()):
            tabs.setCurrentIndex(index)
            ui.settle()
            yield tabs.widget(index)


def test_next_leads_from_an_empty_project_through_every_step(ui, site, tmp_path):
    ui.open(pw.Project.create(tmp_path / "empty").folder)
    steps, seen = ui.space.steps, []
    ui.click(next(one for source, one in ui.space.data.buttons.items() if source.key == "Ctrl+I"))
    ui.give_files(site.scenes[0].path)
    ui.until(lambda: ui.session.scene)
    while seen.append(steps.tabText(steps.currentIndex())) or steps.onward.isVisible():
        ui.click(steps.onward)
    assert seen == STEPS


@pytest.mark.parametrize("empty", [True, False])
def test_disabled_buttons_say_why_and_settings_have_a_tip_and_a_reset(ui, site, tmp_path, empty):
    ui.open(pw.Project.create(tmp_path / "empty").folder if empty else site.folder)
    barred = 0
    for page in pages(ui):
        for one in page.findChildren(QPushButton):
            if one.isVisible() and not one.isEnabled():
                barred += 1
                assert re.search(r"first|No |Nothing|no ", one.toolTip()), (one.text(), one.toolTip())
        for control in page.findChildren(Control):
            assert control.toolTip().count(". ") == 0 < len(control.toolTip()), control.objectName()
            assert control.reset.isVisibleTo(control)
        for one in (*page.findChildren(QComboBox), *page.findChildren(QSlider)):
            assert one.toolTip() or isinstance(one.parent(), Control), one.parent()
    assert barred > 10


def test_a_reset_takes_a_choice_and_a_switch_back(ui, site):
    ui.open(site.folder)
    ui.choose(ui.control("strategy").box, "Random")
    ui.click(ui.control("strategy").reset)
    ui.tab("Augment")
    flips = ui.space.augment.findChild(Switch)
    assert not flips.reset.isEnabled()
    ui.tick(flips.box)
    assert not ui.session.settings.augment.flips
    ui.click(flips.reset)
    assert ui.session.settings == site.settings


@pytest.mark.parametrize("size", [(1366, 700), (960, 510)], ids=["1366 x 768", "1920 x 1080 at 200%"])
def test_it_fits_a_small_screen(themed, site, size):
    ui = Driver(size)
    ui.open(site.folder)
    for page in pages(ui):
        assert ui.window.size().toTuple() == size and min(ui.map.width(), ui.map.height()) >= 160
        if scrolled := getattr(page, "widget", None):
            assert scrolled().width() <= page.viewport().width()
    bar = ui.space.steps.tabBar()
    assert bar.tabRect(bar.count() - 1).right() <= ui.space.steps.width()
    ui.close()


def test_docks_stay_where_they_were_put_until_the_layout_is_reset(ui, site):
    ui.open(site.folder)
    ui.menu("View", "Panels")
    ui.pick("Scenes")
    ui.space.docks.addDockWidget(Qt.DockWidgetArea.LeftDockWidgetArea, ui.space.docks.docks["steps"])
    ui.press(Key.Key_W, CTRL)
    ui.open(site.folder)
    assert not ui.space.scenes.isVisible() and ui.space.docks.docks["steps"].x() < ui.space.map.x()
    ui.menu("View", "Reset the layout")
    ui.settle()
    assert ui.space.scenes.isVisible() and ui.space.docks.docks["steps"].x() > ui.space.map.x()


def test_a_theme_reaches_icons_and_charts_at_once(ui, site):
    def shades(widget):
        image = widget.grab().toImage()
        return {image.pixelColor(x, y).name() for x in range(image.width()) for y in range(0, image.height(), 3)}

    ui.open(site.folder)
    ui.tab("Train")
    zoom = next(one for one in ui.space.map.toolbar.findChildren(QAbstractButton) if "Zoom in" in one.text())
    try:
        for light, name in enumerate(("Dark", "Light")):
            ui.menu("View", "Theme")
            ui.pick(name)
            ui.settle()
            assert ROLES["window"][light] in shades(ui.space.curves.charts) - {ROLES["window"][not light]}
            ink = [QColor(shade).lightness() for shade in shades(zoom)]
            assert min(ink) < 70 and max(ink) > 190
    finally:
        choose_theme("dark")


def test_the_map_saves_with_a_legend_of_what_is_shown(ui, site, tmp_path):
    def save(name):
        ui.press(Key.Key_P, CTRL)
        ui.give_files(tmp_path / name)
        ui.until((tmp_path / f"{name}.png").exists)
        picture = QImage(str(tmp_path / f"{name}.png"))
        legend = (
            picture.pixelColor(x, y).name() for x in range(ui.map.width(), picture.width(), 4) for y in range(0, 500, 4)
        )
        return picture, set(legend)

    ui.open(site.folder)
    picture, legend = save("with")
    above_scale = ui.map.viewport().rect().adjusted(0, 0, 0, -60)
    assert picture.copy(above_scale) == ui.picture().copy(above_scale).convertToFormat(picture.format())
    ui.toggle_layer("polygons")
    assert site.classes[0].colour in legend - save("without")[1]


def test_an_unexpected_error_is_logged_and_loses_nothing(ui, site, monkeypatch):
    monkeypatch.setattr("sys.excepthook", lambda _, error, __: ui.window.report(error))
    ui.open(site.folder)
    ui.trace(Key.Key_P, (5, 5), (30, 5), (30, 30))
    ui.session.change(lambda _: ui.session.reporting["on_event"](pw.progress.Progress("Work")) or 1 / 0)
    assert str(log_path()) in ui.answer()
    ui.settle()
    assert "ZeroDivisionError" in log_path().read_text() and not ui.space.status.cancel.isVisible()
    assert state(pw.Project(site.folder).content) == state(ui.session.project.content) != state(site.content)
