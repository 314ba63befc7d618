import shutil

import numpy as np
import pytest
import shapely
import torch

import patchwright as pw
from learners import QUICK, model_card, notices
from makers import make_project, noise, squares, to_world
from patchwright.learning.finetuning import adapted
from patchwright.learning.model import Segmenter, load_model


def scored_pixels(scores):
    return int(np.sum(scores.confusion))


def test_a_run_starts_where_an_earlier_one_got_to_and_is_not_scored_on_what_that_saw(site):
    first = pw.train(pw.plan_patches(site), QUICK.changed(steps=50, encoder="mobilenetv2_100"))
    pw.find_run(site.folder, first.run).rename("First try")
    gently = QUICK.changed(steps=1, learning_rate=1e-6)
    second = pw.train(pw.plan_patches(site), gently.changed(start_from="First try"))
    assert second.metrics.val.iou == pytest.approx(first.metrics.val.iou, abs=0.1) and first.metrics.val.iou > 0.5
    assert scored_pixels(second.metrics.test) == scored_pixels(first.metrics.test)
    stored = pw.find_run(site.folder, second.run).settings.training
    assert (stored.encoder, stored.start_from) == ("mobilenetv2_100", first.run.name)

    # The first two learnt from this ground, though the third did not.
    (ground,) = (ground for ground in pw.plan_patches(site).grounds if ground.split == 0)
    moved = ground.shape.intersection(shapely.box(0, 300, 768, 450))
    pw.assign_split(pw.plan_patches(site), to_world([moved])[0], "test")
    result, events = second, []
    for _ in range(2):
        result = pw.train(pw.plan_patches(site), gently.changed(start_from=str(result.model)), on_event=events.append)
        assert scored_pixels(result.metrics.test) == scored_pixels(first.metrics.test)
    assert "The scores leave that out" in notices(events) and "is light_unet on mobilenetv2_100" in notices(events)
    for earlier in pw.list_runs(site.folder)[:-1]:
        shutil.rmtree(earlier.folder)
    longer = pw.resume_training(pw.find_run(site.folder, result.run), steps=2)
    assert scored_pixels(longer.metrics.test) == scored_pixels(first.metrics.test)
    fresh = pw.train(pw.plan_patches(site), gently)
    assert scored_pixels(fresh.metrics.test) == scored_pixels(first.metrics.test) + moved.area


def test_classes_keep_their_outputs_by_name(tmp_path):
    def card(*names):
        return model_card(
            class_values=range(1, len(names) + 1), class_names=names, class_colours=["#ffffff"] * len(names)
        )

    earlier = Segmenter(card("roof", "pond"), pretrained=False).eval()
    images = torch.rand(1, 32, 32, 3) * 255
    later = adapted(earlier, card("tree", "road", "Roof"), source=tmp_path).eval()(images)
    torch.testing.assert_close(later[:, [0, 3]], earlier(images)[:, :2])


def test_what_cannot_be_started_from_is_named(site, tmp_path):
    model = pw.train(pw.plan_patches(site), QUICK.changed(steps=1)).model
    assert load_model(model).card.validation.step == 1
    other = make_project(
        tmp_path / "other", squares(200, every=40), pixels=noise(200, bands=4, dtype="int16"), patch_size_px=64
    )
    for start, cause in ((str(model), "takes 3 bands"), ("last week", "is not known"), ("a.safetensors", "not exist")):
        with pytest.raises(pw.PatchwrightError, match=cause):
            pw.train(pw.plan_patches(other), QUICK.changed(start_from=start))
    assert not pw.list_runs(other.folder)
