from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QWidget

import patchwright as pw
from learners import QUICK
from makers import make_project, squares
from patchwright_ui.qt.compare.variant_dialog import VariantDialog


def test_variants_are_picked_compared_stopped_resumed_adopted_and_reported(ui, tmp_path):
    project = make_project(tmp_path, squares(384, every=64), size=384, patch_size_px=64)
    project.save_settings(training=QUICK.changed(learning_rate=1e-6))
    ui.open(project.folder)
    ui.tab("Train")
    ui.click(ui.space.train.compare)
    window = ui.space.train.comparer
    setup, results = window.setup, window.results
    assert not window.adopt.isEnabled() and "choose variants" in results.verdict.text()

    for row in (1, 2):
        ui.click(
            setup.variants.viewport(), QPoint(10, setup.variants.visualItemRect(setup.variants.item(row)).center().y())
        )
    assert not window.controls.start.isEnabled()
    ui.click(setup.add)
    dialog = ui.find(VariantDialog)
    ui.type(dialog.findChild(QWidget, "learning_rate").box, "0.003")
    ui.type(dialog.name, "<b>eager", enter=False)
    ui.click(dialog.go)
    for name, value in (("seeds", 1), ("steps", 25), ("hide", 20)):
        ui.type(setup.findChild(QWidget, name).box, value)

    ui.click(window.controls.start)
    ui.until(lambda: "Run 1 of 2" in window.controls.status.text())
    assert ui.session.has_job
    ui.click(window.controls.stop)
    ui.until(lambda: not window.controls.running and ui.session.idle and window.resume.isVisible())
    ui.click(window.resume)
    ui.until(lambda: not window.controls.running and ui.session.idle)
    comparison = pw.find_comparison(project.folder)
    assert (comparison.design.spec.hide, comparison.runs(0)["<b>eager"].result.steps) == (0.2, 25)
    assert results.verdict.text().startswith("'<b>eager' has the best") and not window.resume.isVisible()
    assert [results.rows.index(row, 0).data() for row in (0, 1)] == ["sliding window", "<b>eager"]
    assert [len(plot.listDataItems()) for plot in results.plots] == [2, 2]
    assert results.pictures.titles == ["image", "labels", "sliding window", "<b>eager"]

    ui.click(window.adopt)
    ui.until(lambda: pw.Project(project.folder).settings.training == QUICK.changed(learning_rate=0.003))
    ui.click(window.save)
    ui.give_files(tmp_path / "mine.html")
    ui.until(lambda: "Saved" in window.said.text())
    assert (tmp_path / "mine.html").read_bytes() == comparison.report.read_bytes()
