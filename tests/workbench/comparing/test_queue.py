import base64
import re
import shutil
from xml.etree import ElementTree

import cv2
import numpy as np
import pytest

import patchwright as pw
from learners import QUICK, notices, same_weights
from makers import fingerprint, make_project, squares
from patchwright.comparing.telling import conditions, table, verdict

LEARNS, IDLES = "<script>learns</script>", "idles & waits"
VARIANTS = [
    pw.variant(IDLES, strategy="random", random_count=20, learning_rate=1e-6),
    pw.variant(LEARNS, learning_rate=3e-3),
]


def small(folder, steps):
    project = make_project(folder, squares(384, every=64), size=384, patch_size_px=64)
    project.save_settings(training=QUICK.changed(steps=steps))
    return project


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    project = small(tmp_path_factory.mktemp("compared"), 25)
    result = pw.compare(project, VARIANTS, pw.CompareSpec(seeds=2, hide=0.2))
    return project, pw.find_comparison(project.folder), result


def test_variants_get_equal_steps_and_the_same_ground_and_the_better_wins(finished):
    project, comparison, result = finished
    runs = {name: [comparison.runs(seed)[name].result for seed in (0, 1)] for name in (IDLES, LEARNS)}
    everything = runs[IDLES] + runs[LEARNS]
    assert {run.steps for run in everything} == {25}
    assert len({tuple(np.sum(run.metrics.val.confusion, axis=1)) for run in everything}) == 1
    for row in result.summary.variants:
        own = [run.metrics.val.iou for run in runs[row.name]]
        assert (row.iou.mean, row.iou.deviation) == pytest.approx((np.mean(own), np.std(own, ddof=1)))
        assert row.test_iou.values == tuple(run.metrics.test.iou for run in runs[row.name])
    idles, learns = result.summary.variants
    assert learns.loss.mean < idles.loss.mean and idles.patches.mean == 14
    assert (result.summary.winner, result.summary.ground, result.summary.ranked_by) == (LEARNS, "val", "g_score")
    assert idles.gap == pytest.approx(learns.g_score.mean - idles.g_score.mean)
    assert ("within the noise" in verdict(result.summary)) == (idles.gap <= result.summary.noise)
    assert pw.list_runs(project.folder) == []


def test_the_report_stands_alone_and_names_stay_text(finished):
    _, _, result = finished
    page = result.report.read_text("utf-8")
    assert "<script" not in page and "&lt;script&gt;learns" in page and "idles &amp; waits" in page
    assert all(cell in page for cell in table(result.summary)[2][2:])
    assert "href" not in page and "url(" not in page
    sources = re.findall(r'src="([^"]*)"', page)
    pictures = [base64.b64decode(one.removeprefix("data:image/png;base64,")) for one in sources]
    _, labels, idle, learnt = (cv2.imdecode(np.frombuffer(one, np.uint8), 1)[..., 2] > 200 for one in pictures[:4])
    assert (learnt == labels).mean() > (idle == labels).mean()
    charts = [ElementTree.fromstring(svg) for svg in re.findall("<svg.*?</svg>", page)]
    assert [len(chart.findall("polyline")) for chart in charts] == [2, 2]


def test_adopting_takes_the_recipe_and_leaves_the_rest(finished):
    project, comparison, _ = finished
    present = project.settings.overridden({"seed": 7, "steps": 900, "device": "cpu", "k": 3})
    adopted = comparison.adopted(IDLES, present, project.classes)
    assert adopted == present.overridden(VARIANTS[0].changes | {"k": 10})


def test_a_stopped_comparison_goes_on_with_its_own_labels_after_its_imagery_has_moved(tmp_path, finished):
    project, events = small(tmp_path / "here", 25), []

    def in_second_run():
        return [event.kind for event in events].count("started") == 2 and events[-1].kind in ("epoch", "step")

    spec = pw.CompareSpec(seeds=1, hide=0.2)
    stopped = pw.compare(project, VARIANTS, spec, on_event=events.append, cancel=in_second_run).summary
    assert [row.runs for row in stopped.variants] == [1, 0] and not stopped.finished and stopped.winner is None

    project.remove_labels()
    (tmp_path / "moved").mkdir()
    shutil.move(project.scenes[0].path, tmp_path / "moved")
    project.relink_scenes(tmp_path / "moved")
    comparison, events = pw.find_comparison(project.folder), []
    first = fingerprint(comparison.runs(0)[IDLES].folder)
    summary = pw.resume_comparison(comparison, on_event=events.append).summary
    assert [event.variant for event in events if event.kind == "trial"] == [LEARNS]
    assert (
        fingerprint(comparison.runs(0)[IDLES].folder) == first and comparison.runs(0)[LEARNS].result.resumed_from_step
    )
    assert same_weights(*(one.runs(0)[LEARNS].best_model for one in (comparison, finished[1])))
    assert summary.finished and summary.noise is None and "one seed" in verdict(summary)


def test_a_run_with_a_damaged_checkpoint_begins_again(tmp_path, finished):
    project, events = small(tmp_path, 25), []
    spec = pw.CompareSpec(seeds=1, hide=0.2)
    pw.compare(project, VARIANTS, spec, on_event=events.append, cancel=lambda: any(e.kind == "step" for e in events))
    comparison = pw.find_comparison(project.folder)
    checkpoint = comparison.runs(0)[IDLES].checkpoint
    checkpoint.write_bytes(checkpoint.read_bytes()[:100_000])
    summary = pw.resume_comparison(comparison, on_event=events.append).summary
    assert [(row.runs, row.failure) for row in summary.variants] == [(1, None)] * 2
    assert f"'{IDLES}' begins again" in notices(events)
    assert same_weights(*(one.runs(0)[IDLES].best_model for one in (comparison, finished[1])))


def test_ratios_that_the_ground_cannot_fill_are_said_to_be_alike(tmp_path):
    project = make_project(tmp_path, squares(384, every=96), size=384, patch_size_px=64)
    project.save_settings(training=QUICK.changed(steps=1))
    result = pw.compare(project, pw.vary(background_ratio=[0, 0.89, 0.9]), pw.CompareSpec(seeds=1))
    said = " ".join(conditions(pw.find_comparison(project.folder).design, result.summary))
    assert ". 'background ratio 0.89', 'background ratio 0.9' got the same patches" in said


def test_a_variant_that_fails_is_told_and_the_others_go_on(tmp_path):
    project, events = small(tmp_path, 1), []
    variants = [pw.variant(encoder="nonesuch"), pw.variant()]
    summary = pw.compare(project, variants, pw.CompareSpec(seeds=2), on_event=events.append).summary
    assert [row.runs for row in summary.variants] == [0, 2] and summary.winner is None
    assert "'nonesuch' is not known" in summary.variants[0].failure and notices(events).count("is left out") == 1
    with pytest.raises(pw.PatchwrightError, match="is not known"):
        pw.compare(project, pw.vary(encoder=["nonesuch", "neither"]))
