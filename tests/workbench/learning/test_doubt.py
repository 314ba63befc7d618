import numpy as np
import pytest
import torch

import patchwright as pw
from learners import QUICK, notices
from makers import make_project, noise, squares
from patchwright.learning.doubt import Stance, Survey
from patchwright.learning.losses import Objective
from patchwright.learning.model import load_model


def weights(stance):
    """Of each pixel in the cross-entropy, for a model that sees a speck and an object where nothing is labelled."""
    codes, logits = torch.full((1, 30, 41), 254, dtype=torch.uint8), torch.zeros(1, 2, 30, 41)
    codes[0, 0, :2] = torch.tensor([0, 255])
    logits[0, 1] = -3
    logits[0, 1, 12:20, 12:20] = logits[0, 1, 5, 34] = 3
    Objective([1], torch.device("cpu"), dice=False).loss(logits.requires_grad_(), codes, stance).backward()
    found = (logits.grad[0, 1] / logits.detach().softmax(1)[0, 1]).numpy()
    return found / found[0, 0]


@pytest.mark.parametrize(
    ("stance", "ground", "spared"),
    [(Stance(1), 0.2, 0.2), (Stance(1, spares=True), 0.2, 0), (Stance(0.5, spares=True), 0.6, 0.5), (Stance(0), 1, 1)],
)
def test_doubt_weakens_unverified_ground_and_spares_objects_with_their_rims_but_no_speck(stance, ground, spared):
    expected = np.full((30, 41), ground, float)
    expected[8:24, 8:24], expected[0, :2] = spared, (1, 0)
    assert weights(stance) == pytest.approx(expected, abs=1e-5)


def surveyed(unlabelled, mistakes=0):
    """Of 1,000 labelled pixels, 1,000 times this share of others that are as convincing, and less convincing ones."""
    sureness = torch.cat([torch.linspace(1, 9, 1000), torch.linspace(1, 9, round(1000 * unlabelled))])
    sureness = torch.cat([sureness, torch.linspace(1, 6, mistakes), torch.full((500,), 12), torch.full((5000,), -4)])
    codes = torch.full(sureness.shape, 254, dtype=torch.uint8)
    codes[:1000], codes[-5500:-5000] = 1, 255
    logits, survey = torch.stack([torch.zeros_like(sureness), sureness])[None, :, None], Survey()
    survey.add(*Objective([1], torch.device("cpu")).survey(logits, codes[None, None]).tolist())
    return survey


def test_the_survey_tells_missing_labels_from_mistakes_and_sets_the_doubt_once():
    assert surveyed(1, mistakes=3000).unlabelled_share == pytest.approx(0.5, abs=0.01)
    assert [surveyed(0, mistakes=3000).doubt, surveyed(0.2).doubt, Survey().doubt] == [0, 1, 1]
    assert 0 < surveyed(0.04).doubt < 1
    stances = [surveyed(0).stance(step, 100, steps_per_pass=20) for step in (0, 29, 30, 44, 45, 99)]
    assert stances == [Stance()] * 2 + [Stance(1, True, True)] * 2 + [Stance(0, True)] * 2


def test_the_survey_comes_before_the_model_knows_its_labels_by_heart_or_not_at_all():
    def surveying(steps_per_pass):
        return [step for step in range(1000) if Survey().stance(step, 1000, steps_per_pass=steps_per_pass).surveys]

    assert (surveying(20), surveying(10)) == (list(range(120, 179)), [])


def test_objects_that_nobody_drew_are_learnt_all_the_same(tmp_path):
    shapes = squares(512, every=32, side=12)
    drawn = [shapes[n] for n in np.random.default_rng(0).permutation(len(shapes))[:64]]
    pixels = noise(512, bright=shapes)
    plan = pw.plan_patches(make_project(tmp_path, drawn, pixels=pixels, patch_size_px=64, split="100/0/0"))
    truth, found = torch.tensor(pixels[0] >= 140), {}
    for doubt in (True, False):
        events, spec = [], QUICK.changed(steps=120, doubt=doubt, learning_rate=3e-3)
        model = load_model(pw.train(plan, spec, on_event=events.append).model)
        with torch.no_grad():
            called = model(torch.tensor(pixels).permute(1, 2, 0)[None])[0].argmax(0) == 1
        found[doubt] = float((called & truth).sum() / (called | truth).sum())
        assert ("stays in doubt" in notices(events)) == doubt
    assert found[True] > 0.65 > 2 * found[False]
