"""One picture of a sample of an export."""

import cv2
import numpy as np

from patchwright.arrays import IGNORE, Image, is_object
from patchwright.export.items import Items
from patchwright.export.png import common_stretch

_SIDE, _COLUMNS, _MOST, _GAP = 160, 8, 48, 4


def contact_sheet(items: Items) -> Image:
    """RGB: patches from all over the data set, with their classes outlined and their folder's name."""
    indices = np.unique(np.linspace(0, len(items) - 1, _MOST).astype(int)).tolist()
    step, stretch, colours = _SIDE + _GAP, common_stretch(items), np.zeros((256, 3), np.uint8)
    sheet = np.full((-(-len(indices) // _COLUMNS) * step + _GAP, _COLUMNS * step + _GAP, 3), 24, np.uint8)
    for one in items.plan.project.classes:
        colours[one.value] = list(bytes.fromhex(one.colour[1:]))
    for place, index in enumerate(indices):
        item, square = items[index], np.ones((3, 3), np.uint8)
        rgba = cv2.resize(
            stretch.rgba(item.patch.image, item.patch.valid), (_SIDE, _SIDE), interpolation=cv2.INTER_AREA
        )
        mask = np.asarray(cv2.resize(item.patch.mask, (_SIDE, _SIDE), interpolation=cv2.INTER_NEAREST_EXACT), np.uint8)
        edge = cv2.morphologyEx(mask, cv2.MORPH_GRADIENT, square) > 0
        weight = np.where(mask == IGNORE, 0.6, is_object(mask) * np.where(edge, 1, 0.25))[..., None]
        picture = (rgba[..., :3] * (1 - weight) + colours[mask] * weight).astype(np.uint8)
        picture[:16, : 8 + 8 * len(item.folder)] //= 4
        cv2.putText(picture, item.folder, (4, 12), cv2.FONT_HERSHEY_SIMPLEX, 0.42, (255, 255, 255), 1, cv2.LINE_AA)
        top, left = _GAP + place // _COLUMNS * step, _GAP + place % _COLUMNS * step
        sheet[top : top + _SIDE, left : left + _SIDE] = picture
    return sheet
