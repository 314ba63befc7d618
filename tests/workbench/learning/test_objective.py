import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from patchwright.learning.losses import Objective
from patchwright.metrics import score


def test_the_plain_loss_is_dice_plus_bce():
    generator = torch.Generator().manual_seed(0)
    logits, truth = torch.randn(2, 2, 8, 8, generator=generator), torch.randint(2, (2, 8, 8), generator=generator)
    codes = torch.where(truth == 1, 1, 254).to(torch.uint8)
    codes[0, :3] = 255
    p, y = (logits[:, 1] - logits[:, 0]).sigmoid()[codes != 255], truth[codes != 255].float()
    expected = torch.nn.functional.binary_cross_entropy(p, y) + 1 - (2 * (p * y).sum() + 1) / (p.sum() + y.sum() + 1)
    assert Objective([1], torch.device("cpu")).loss(logits, codes) == pytest.approx(expected)


def test_scores_come_from_the_pooled_counts_and_skip_absent_classes():
    scores = score(np.array([[50, 10, 0], [5, 35, 0], [0, 0, 0]]), ["roof", "pond"])
    roof, pond = scores.classes[1:]
    assert (roof.iou, roof.f1, roof.precision, roof.recall) == pytest.approx((0.7, 70 / 85, 35 / 45, 35 / 40))
    assert (pond.iou, scores.iou, scores.accuracy) == (None, 0.7, 0.85)
    assert scores.iou_with_background == pytest.approx((0.7 + 50 / 65) / 2)


def test_cross_entropy_with_class_weights_is_torchs_own():
    generator = torch.Generator().manual_seed(0)
    logits, truth = torch.randn(2, 3, 8, 8, generator=generator), torch.randint(4, (2, 8, 8), generator=generator)
    objective = Objective([7, 9], torch.device("cpu"), dice=False, weights=[0.2, 1, 5])
    expected = torch.nn.functional.cross_entropy(logits, truth, torch.tensor([0.2, 1, 5]), ignore_index=3)
    assert objective.loss(logits, torch.tensor([0, 7, 9, 255], dtype=torch.uint8)[truth]) == pytest.approx(expected)


@given(st.integers(0, 10_000), st.integers(1, 5), st.booleans())
def test_scores_agree_with_scikit_learn(seed, classes, one_is_absent):
    rng = np.random.default_rng(seed)
    values = np.sort(rng.choice(np.arange(1, 254), classes + one_is_absent, replace=False)).tolist()
    codes = rng.choice([0, 254, 255, *values[:classes]], (3, 20, 20)).astype(np.uint8)
    logits = rng.normal(size=(3, len(values) + 1, 20, 20))
    logits[:, classes + 1 :] = -9
    objective = Objective(values, torch.device("cpu"))
    confusion = objective.confusion(torch.from_numpy(logits), torch.from_numpy(codes))
    ours = score(confusion.numpy(), list(map(str, values)))

    labels = [0, *values]
    pair = np.where(codes == 254, 0, codes)[codes != 255], np.array(labels)[logits.argmax(1)][codes != 255]
    assert np.array_equal(ours.confusion, metrics.confusion_matrix(*pair, labels=labels))
    assert ours.accuracy == pytest.approx(metrics.accuracy_score(*pair))
    for name, theirs in {
        "iou": metrics.jaccard_score,
        "f1": metrics.f1_score,
        "precision": metrics.precision_score,
        "recall": metrics.recall_score,
    }.items():
        assert [getattr(one, name) for one in ours.classes[: classes + 1]] == pytest.approx(theirs(*pair, average=None))
        if name in ("iou", "f1"):
            assert getattr(ours, f"{name}_with_background") == pytest.approx(theirs(*pair, average="macro"))
            assert getattr(ours, name) == pytest.approx(theirs(*pair, average="macro", labels=values[:classes]))
