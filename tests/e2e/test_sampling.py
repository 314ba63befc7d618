import numpy as np
import shapely
from PySide6.QtCore import QPoint

import patchwright as pw
from driver import RIGHT, Key
from makers import make_project, replan, squares, to_world, windows, write_labels
from patchwright.learning.snapshot import begin_run
from patchwright_ui.qt.dialogs.split import RemakeSplitDialog


def use_tool(ui, name):
    area = ui.space.map
    ui.click(area.toolbox.widgetForAction(area.tools[name]))
    ui.settle()


def village(tmp_path, extra=()):
    return make_project(tmp_path, [*squares(320, every=40), *extra], size=768, patch_size_px=64, split="100/0/0")


def test_strategies_switch_live_and_are_compared(ui, site):
    ui.open(site.folder)
    ui.tab("Strategies")
    for index, (name, strategy) in enumerate(
        (("Object-centric", "object"), ("Sliding window", "grid"), ("Random", "random"))
    ):
        ui.choose(ui.control("strategy").box, name)
        ui.settle()
        assert windows(ui.session.plan) == windows(replan(site, strategy=strategy))
        assert ui.space.strategies.profiles[index].patches == ui.session.plan.by_split["train"]
        assert ui.control("stride_px").isVisible() == (strategy == "grid")


def test_a_smaller_patch_takes_its_limited_settings_along_and_reset_restores(ui, site):
    ui.open(site.folder)
    ui.set("jitter_px", 30)
    ui.set("patch_size_px", 32)
    assert ui.session.settings.sampling.jitter == 16
    ui.click(ui.control("jitter_px").reset)
    assert ui.control("jitter_px").box.value() == 2


def test_one_key_vetoes_a_background_patch(ui, tmp_path):
    project = village(tmp_path)
    ui.open(project.folder)
    gallery, before = ui.space.background, ui.session.plan
    ui.click_item(gallery.list, gallery.model.index(2))
    ui.settle()
    vetoed, shown = before.bounds[ui.session.selected].tolist(), before.bounds[gallery.model.rows]
    assert shapely.box(*ui.map.view).contains(shapely.box(*vetoed))
    ui.press(Key.Key_V)
    ui.settle()
    after = ui.session.plan.bounds[gallery.model.rows]
    overlapping = shapely.intersects(shapely.box(*vetoed).buffer(-1), shapely.box(*shown.T))
    assert np.array_equal((after != shown).any(axis=1), overlapping) and gallery.list.currentIndex().row() == 2
    assert windows(pw.plan_patches(pw.Project(project.folder))) == windows(ui.session.plan)
    ui.click(gallery.undo)
    ui.settle()
    assert windows(ui.session.plan) == windows(before)


def test_the_buffer_and_the_heat_map_are_where_they_should_be(ui, tmp_path):
    shapes = [shapely.box(200, 200, 220, 220), shapely.box(240, 200, 260, 220)]
    ui.open(
        make_project(tmp_path, shapes, pixels=np.zeros((3, 512, 512), np.uint8), patch_size_px=64, jitter_px=0).folder
    )
    ui.toggle_layer("buffer")
    assert ui.colour_at(210, 220 + 41) != ui.colour_at(210, 220 + 50) == (0, 0, 0)
    ui.toggle_layer("buffer")
    ui.toggle_layer("heat")
    once, twice = ui.colour_at(190, 232), ui.colour_at(230, 232)
    assert once == ui.colour_at(270, 232) and len({once, twice, ui.colour_at(230, 250)}) == 3


def test_the_coverage_list_sorts_gives_reasons_and_zooms(ui, tmp_path):
    large, tiny = shapely.box(400, 400, 700, 440), shapely.box(600, 700, 602, 702)
    ui.open(village(tmp_path, [large, tiny]).folder)
    ui.tab("Coverage")
    table, model = ui.space.coverage.table, ui.space.coverage.model

    def column(number):
        return [model.index(row, number).data() for row in range(model.rowCount())]

    assert column(2) == ["missed", "too large"] and column(6)[1] == "It is larger than a patch."
    ui.click_item(table, model.index(1, 2))
    ui.settle()
    assert shapely.box(*ui.map.view).centroid.distance(large.centroid) < 1
    red, _, blue = ui.colour_at(480, 412)
    assert "coverage" in ui.map.shown and blue > red + 30
    ui.choose(ui.space.coverage.filter, "All objects")
    header = table.horizontalHeader()
    ui.click(header.viewport(), QPoint(header.sectionViewportPosition(3) + 20, 8))
    ui.settle()
    assert column(3) == ["2", *["20"] * 64, "300"]


def test_clicking_a_patch_shows_it(ui, site):
    ui.open(site.folder)
    ui.click_map(144, 240)
    ui.settle()
    assert ui.space.patch.isVisible() and "Object patch" in ui.space.patch.facts.text()
    with pw.PatchReader(ui.session.plan) as reader:
        patch = reader[ui.session.selected]
    (picture,) = ui.space.patch.grid.pictures
    assert np.abs(ui.session.plan.patches.origin[ui.session.selected] + 32 - (144, 240)).max() <= 4
    assert np.array_equal(picture.image[..., :3], patch.image)
    assert np.array_equal(picture.mask[..., 0] == 255, patch.mask == 1)


def test_complete_areas_are_drawn_removed_imported_and_marked(ui, tmp_path):
    project = village(tmp_path)
    ui.open(project.folder)
    ui.press(Key.Key_C)
    for corner in ((100, 100), (600, 100), (700, 700)):
        ui.click_map(*corner)
    ui.press(Key.Key_Backspace)
    for corner in ((600, 500), (100, 500)):
        ui.click_map(*corner)
    ui.press(Key.Key_Return)
    ui.settle()
    assert pw.Project(project.folder).complete.hausdorff_distance(to_world([shapely.box(100, 100, 600, 500)])[0]) < 2
    assert ui.session.plan.candidates.origin.min() >= 98

    use_tool(ui, "Select")
    ui.click_map(300, 300, RIGHT)
    ui.pick("Delete")
    ui.settle()
    assert not ui.session.project.has_complete_areas

    ui.menu("Data", "Import complete areas…")
    ui.give_files(write_labels(tmp_path / "area.gpkg", [shapely.box(0, 0, 200, 100)]))
    ui.settle()
    assert ui.session.project.complete.area == 100 * 50
    ui.menu("Data", "This scene is fully labelled")
    ui.settle()
    assert pw.Project(project.folder).complete.area == 384 * 384


def test_the_split_is_overridden_by_clicking_and_remade(ui, site):
    ui.open(site.folder)
    assert "Pixels shared between splits: 0" in ui.space.sampling.split.text()
    use_tool(ui, "Training or held out")
    ui.click_map(*next(ground for ground in ui.session.plan.grounds if ground.split == 2).shape.centroid.coords[0])
    ui.pick("Move to training")
    ui.settle()
    assert ui.session.plan.by_split["test"] == 0

    run = begin_run(ui.session.plan, site.settings)
    ui.drag(ui.map.viewport(), ui.map.to_screen(300, 300), [ui.map.to_screen(400, 400), ui.map.to_screen(480, 480)])
    ui.pick("Move to test")
    assert run.folder.name in ui.answer("Move")
    ui.settle()
    (ground,) = (ground for ground in pw.plan_patches(pw.Project(site.folder)).grounds if ground.split == 2)
    assert np.abs(ground.box - (300, 300, 480, 480)).max() <= 2

    ui.click(ui.space.sampling.remake)
    dialog = ui.find(RemakeSplitDialog)
    assert run.folder.name in dialog.note.text()
    ui.type(dialog.test, 0)
    ui.settle()
    assert pw.Project(site.folder).settings.sampling.split == (80, 20, 0)
    assert sorted(ui.session.plan.layout.ground_split) == [0, 1]


def test_suggest_sets_the_pixel_size_and_the_patch_size(ui, tmp_path):
    ui.open(make_project(tmp_path, squares(900, every=300, side=100), size=900, split="100/0/0").folder)
    ui.click(ui.space.sampling.suggest)
    ui.settle()
    assert (ui.session.plan.scenes[0].scale, ui.session.plan.spec.patch_size_px) == (3, 128)
    assert "which is 50 m" in ui.space.map.banner.message.text()


def test_losing_held_out_ground_to_a_complete_area_is_told(ui, site, tmp_path):
    ui.open(site.folder)
    train = next(ground for ground in ui.session.plan.grounds if ground.split == 0)
    ui.menu("Data", "Import complete areas…")
    ui.give_files(write_labels(tmp_path / "area.gpkg", [train.shape.buffer(-20)]))
    ui.settle()
    assert "Added 1 complete area. There is no validation or test ground" in ui.space.map.banner.message.text()


def test_a_preset_sets_the_papers_rules_and_default_restores_ours(ui, site):
    ui.open(site.folder)
    ui.tab("Train")
    ui.choose(ui.space.train.recipe.preset, "paper-unet")
    ui.settle()
    assert not ui.session.plan.spec.keep_whole and ui.control("batch_size").box.value() == 32
    ui.choose(ui.space.train.recipe.preset, "default")
    assert ui.session.settings == site.settings
    ui.set("batch_size", 5)
    assert ui.space.train.recipe.preset.currentIndex() == -1
