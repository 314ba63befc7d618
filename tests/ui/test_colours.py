"""Colours that must be told apart, as people with each kind of colour blindness see them."""

from itertools import combinations

import numpy as np
import pytest
from skimage.color import deltaE_ciede2000, rgb2lab

from patchwright.labels.table import PALETTE
from patchwright_services.prediction_pictures import ERRORS, UNCERTAINTY
from patchwright_ui.qt.canvas import drawing
from patchwright_ui.qt.theme import ROLES, SPLIT_COLOURS

#: In linear RGB, from Machado, Oliveira and Fernandes (2009), at full severity.
EYES = {
    "usual": np.eye(3),
    "protan": [[0.152286, 1.052583, -0.204868], [0.114503, 0.786281, 0.099216], [-0.003882, -0.048116, 1.051998]],
    "deutan": [[0.367322, 0.860646, -0.227968], [0.280085, 0.672501, 0.047413], [-0.011820, 0.042940, 0.968881]],
    "tritan": [[1.255528, -0.076749, -0.178779], [-0.078411, 0.930809, 0.147602], [0.004733, 0.691367, 0.303900]],
}
#: What is drawn in the same shape, so that only its colour tells.
GROUPS = {
    "splits": SPLIT_COLOURS,
    "coverage": drawing.STATUS_COLOURS,
    "heat": [colour for _, colour in drawing.HEAT],
    "patches": [ink.colour for ink in (drawing.FOOTPRINT, drawing.BACKGROUND, drawing.VETO)],
    "dashed outlines": [ink.colour for ink in (drawing.COMPLETE, drawing.REJECTION, drawing.PROPOSAL, drawing.VETO)],
    "errors": [colour for _, colour in ERRORS],
    "uncertainty": [colour for _, colour in UNCERTAINTY],
    "first classes": PALETTE[:5],
}


def linear(colour):
    rgb = np.frombuffer(bytes.fromhex(colour[-6:]), np.uint8) / 255
    return np.where(rgb <= 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4)


def seen(colour, eyes):
    rgb = np.clip(np.array(EYES[eyes]) @ linear(colour), 0, 1)
    return rgb2lab(np.where(rgb <= 0.0031308, rgb * 12.92, 1.055 * rgb ** (1 / 2.4) - 0.055))


def closest(colours):
    pairs = combinations(colours, 2)
    return min((float(deltaE_ciede2000(seen(a, eyes), seen(b, eyes))), eyes, a, b) for a, b in pairs for eyes in EYES)


@pytest.mark.parametrize("group", GROUPS)
def test_overlay_colours_differ_for_all_eyes(group):
    assert closest(GROUPS[group]) > (12,)


@pytest.mark.parametrize("theme", [0, 1])
def test_text_has_the_contrast_that_wcag_asks_for(theme):
    pairs = [(text, ground) for text in ("text", "muted", "accent", "warning") for ground in ("window", "base")]
    for pair in (*pairs, ("text", "selection"), ("text", "alarm"), ("text", "raised"), ("on_accent", "accent")):
        dim, bright = sorted(linear(ROLES[role][theme]) @ (0.2126, 0.7152, 0.0722) for role in pair)
        assert (bright + 0.05) / (dim + 0.05) >= 4.5, pair
