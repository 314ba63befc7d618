import numpy as np
import pytest
from scipy import stats

import patchwright as pw
from patchwright.comparing.noise import least_difference
from patchwright.comparing.variants import EXPERIMENTS, distinct
from patchwright.learning.card import Validation
from patchwright.metrics import score


def test_for_two_variants_the_noise_is_that_of_a_paired_t_test():
    scores = np.random.default_rng(0).normal(0.6, 0.02, (2, 4))
    interval = stats.ttest_rel(*scores).confidence_interval(0.95)
    assert least_difference(scores) == pytest.approx((interval.high - interval.low) / 2, rel=1e-4)
    assert least_difference(scores[:, :1]) is None


@pytest.mark.parametrize("variants", [2, 6])
def test_equal_variants_are_told_apart_once_in_twenty_however_many_they_are(variants):
    rng = np.random.default_rng(0)
    draws = rng.normal(0.6, 0.02, (2000, variants, 3)) + rng.normal(0, 0.1, (2000, 1, 3))
    alarms = np.mean([np.ptp(scores.mean(axis=1)) > least_difference(scores) for scores in draws])
    assert alarms == pytest.approx(0.05, abs=0.015)


def test_the_best_epoch_is_not_the_one_that_misses_what_the_labels_miss():
    def validation(recall, precision, labelled):
        """Of 10,000 object pixels, of which this share is labelled."""
        hits, predicted = 10_000 * labelled * recall, 10_000 * recall / precision
        confusion = np.array([[10**6, predicted - hits], [10_000 * labelled - hits, hits]]).round().astype(int)
        return Validation(step=1, loss=1, scores=score(confusion, ["roof"]))

    bold, timid = (0.9, 0.8), (0.6, 0.95)
    assert validation(*bold, 1).scores.iou > validation(*timid, 1).scores.iou
    bold, timid = validation(*bold, 0.2), validation(*timid, 0.2)
    assert bold.rank(labels_complete=True) < timid.rank(labels_complete=True)
    assert bold.rank(labels_complete=False) > timid.rank(labels_complete=False)


def test_variants_are_read_from_text_and_named_after_their_changes():
    variants = pw.vary(strategy=["grid", "object"], doubt=["off"], p_mosaic="0.20")
    assert [one.name for one in variants] == [
        f"{name}, doubt unverified ground off, mosaic probability 0.2" for name in ("sliding window", "object-centric")
    ]
    assert variants[0].changes == {"strategy": "grid", "doubt": False, "p_mosaic": 0.2}
    mixed = pw.variant("mine", preset="paper-unet", batch_size=4).applied(pw.Settings()).training
    assert (mixed.schedule, mixed.batch_size) == ("plateau", 4)
    assert all(distinct(ready, pw.Settings()) == ready for _, ready in EXPERIMENTS.values())


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: pw.vary(steps=[1, 2]), "same for all"),
        (lambda: pw.vary(split=["70/20/10", "50/25/25"]), "same for all"),
        (lambda: pw.vary(stratgy=["grid"]), "not a setting"),
        (lambda: pw.vary(p_paste=[0, 2]), "2 is not possible"),
        (lambda: pw.vary(preset=["paper"]), "not known"),
        (lambda: pw.vary(k=range(1, 50), d_min_px=range(2000), jitter_px=range(1000)), "more than 64"),
        (lambda: [pw.variant(), pw.variant(strategy="object")], "nothing to compare"),
        (lambda: [pw.variant("a", k=1), pw.variant(" a", k=2)], "named 'a'"),
        (lambda: "everything", "not known"),
    ],
)
def test_variants_that_cannot_be_compared_are_refused_before_any_work(site, make, message):
    with pytest.raises(pw.PatchwrightError, match=message):
        pw.compare(site, make())
    assert not (site.folder / "comparisons").exists()


def test_a_project_with_no_held_out_labels_is_refused(site):
    with pytest.raises(pw.PatchwrightError, match="no labels on held-out ground"):
        pw.compare(site, settings=site.settings.overridden({"split": (100, 0, 0)}))
