"""One scene's prediction against its labels, strip by strip."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import cv2
import numpy as np
import shapely
from rasterio.windows import Window
from scipy.sparse import csr_array

from patchwright.arrays import Image, Ints, Mask
from patchwright.geometry import burn
from patchwright.imagery.strips import strips
from patchwright.labels.content import Content
from patchwright.labels.packing import areas_of
from patchwright.labels.placed import PlacedLabels, place_labels
from patchwright.outlining import Objects, whole_objects
from patchwright.prediction.evidence import Evidence
from patchwright.prediction.record import Record
from patchwright.prediction.separating import separated


@dataclass
class Tally:
    """What the model makes of each label's pixels, over all scenes. Rows are those of the project's labels."""

    pixels: Image
    #: Those that it takes for any object; the sum of their probabilities of background.
    found: Image
    background: Image
    #: By the model's class values: the sum of the probabilities, where that class is not the label's own.
    others: csr_array
    #: Its whole area in pixels, predicted or not; and `pixels` counted in the model's own.
    area: Image
    model_pixels: Image

    @classmethod
    def of(cls, labels: int) -> "Tally":
        pixels, found, background, area, model_pixels = np.zeros((5, labels))
        return cls(pixels, found, background, csr_array((labels, 256)), area, model_pixels)


class Comparison:
    def __init__(self, record: Record, content: Content, own_values: Ints, threshold: float, fringe_px: int) -> None:
        """`own_values` gives the project's value for each of the model's."""
        self._record, self._own_values, self._threshold, self._fringe = record, own_values, threshold, fringe_px
        self.labels: PlacedLabels = place_labels(record.grid, content)
        reviewed = content.reviewed.near(record.grid.footprint(content.crs).bounds).shapes
        self._reviewed = shapely.STRtree(record.grid.to_pixels(reviewed, content.crs))

    def unlabelled(self, tally: Tally, advanced: Callable[[], None]) -> Iterator[Objects]:
        """What is predicted off the labels, less the fringes around them. The labels go into the tally meanwhile."""
        record, rim = self._record, 2 * self._fringe
        disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (rim + 1, rim + 1))
        with record.reader() as reader:

            def read() -> Iterator[tuple[Mask, Mask]]:
                for strip in strips(record.grid):
                    advanced()
                    top, bottom = (
                        max(strip.row_off - rim, 0),
                        min(strip.row_off + strip.height + rim, record.grid.height),
                    )
                    window = 0, top, strip.width, bottom - top
                    evidence, indices = reader.read(Window(*window)), self.labels.indices(*window)
                    objects = evidence.objects(self._threshold)
                    free = (objects > 0) & (indices < 0)
                    if len(reviewed := self._reviewed.query(shapely.box(0, top, strip.width, bottom))):
                        free &= ~burn(self._reviewed.geometries[reviewed], *window)
                    objects *= np.asarray(cv2.morphologyEx(free.view(np.uint8), cv2.MORPH_OPEN, disc), np.uint8)
                    inner = slice(strip.row_off - top, strip.row_off - top + strip.height)
                    evidence = Evidence(evidence.planes[:, inner])
                    self._count(tally, evidence, indices[inner])
                    yield objects[inner], evidence.confidence

            for objects in filter(len, whole_objects(read())):
                parts = separated(objects, reader, record.header.scale)
                # Half a roof is no proposal.
                yield parts[~shapely.dwithin(parts.shapes, shapely.from_wkt(record.header.border), 1.5)]
        rows, seen = self.labels.rows, self.labels.on_scene
        tally.area[rows[seen]] += areas_of(self.labels.table.packed[seen]) / abs(record.grid.transform.determinant)

    def _count(self, tally: Tally, evidence: Evidence, indices: Image) -> None:
        inside = (indices >= 0) & evidence.valid
        if not len(index := indices[inside]):
            return
        under, rows = Evidence(evidence.planes[:, inside][:, None]), self.labels.rows
        objects, pixels = under.objects(self._threshold)[0], np.bincount(index, minlength=len(rows))
        tally.pixels[rows] += pixels
        tally.model_pixels[rows] += pixels / self._record.header.scale**2
        tally.found[rows] += np.bincount(index[objects > 0], minlength=len(rows))
        tally.background[rows] += np.bincount(index, under.background[0], len(rows)) / 255
        own = self._own_values[objects]
        other = (own > 0) & (own != self.labels.values[index])
        votes = under.confidence[0, other] / 255, (rows[index[other]], objects[other])
        tally.others += csr_array(votes, tally.others.shape)
