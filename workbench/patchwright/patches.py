"""The pixels of a plan's patches. Export, training and every preview read them here."""

from dataclasses import dataclass

import numpy as np

from patchwright.arrays import IGNORE, UNVERIFIED, Bools, Image, Mask
from patchwright.imagery.reader import Reader
from patchwright.labels.blocks import Blocks, Burn, pay_off
from patchwright.sampling.ground import Ground
from patchwright.sampling.plan import PatchPlan


@dataclass(frozen=True)
class Patch:
    #: (height, width, bands): the scene's own values, and zero on ground of another split.
    image: Image
    #: (height, width): class values, `BACKGROUND`, `UNVERIFIED` or `IGNORE`.
    codes: Mask
    #: Where there is imagery to show. Ground that a mask says to ignore has some.
    valid: Bools

    @property
    def mask(self) -> Mask:
        """As other tools expect it: unverified ground is background."""
        return np.asarray(self.codes * (self.codes != UNVERIFIED))


class PatchReader(Reader):
    """Reads a plan's patches, from any thread. Close it, or use it in a `with` block."""

    def __init__(self, plan: PatchPlan, *, in_order: bool = False) -> None:
        """For patches that are read `in_order`, labels are burnt once for all that overlap."""
        super().__init__()
        shares = in_order and pay_off(plan.patches.scene, plan.patches.origin, plan.spec.patch_size_px)
        self.plan, self._blocks = plan, Blocks() if shares else None

    def __len__(self) -> int:
        return len(self.plan)

    def __getitem__(self, index: int) -> Patch:
        return self.window(*self._place(index))

    def codes(self, index: int) -> Mask:
        """A patch's `codes`, without decoding its imagery where that can hold no nodata."""
        ground, *window = self._place(index)
        if self.may_hold_nodata(self.plan.scenes[ground.scene]):
            return self[index].codes
        return self._burn(ground, *window)[0]

    def window(self, ground: Ground, col: int, row: int, width: int, height: int) -> Patch:
        """Any window, showing that ground alone: no pixel of another split gets out."""
        image, valid = self.read(self.plan.scenes[ground.scene], col, row, width, height)
        codes, foreign = self._burn(ground, col, row, width, height)
        if foreign is not None:
            image[foreign], valid[foreign] = 0, False
        codes[~valid] = IGNORE
        return Patch(image, codes, valid)

    def label_indices(self, index: int) -> Image:
        """Which of its scene's labels each pixel of a patch shows, or -1."""
        ground, *window = self._place(index)
        return self._burnt(self.plan.layout.placed[ground.scene].indices, *window)

    def _burnt(self, burn: Burn, *window: int) -> Image:
        return self._blocks.window(burn, *window) if self._blocks else burn(*window)

    def _place(self, index: int) -> tuple[Ground, int, int, int, int]:
        patches, size = self.plan.patches, self.plan.spec.patch_size_px
        col, row = patches.origin[index].tolist()
        return self.plan.grounds[patches.ground[index]], col, row, size, size

    def _burn(self, ground: Ground, col: int, row: int, width: int, height: int) -> tuple[Mask, Bools | None]:
        codes = self._burnt(self.plan.layout.placed[ground.scene].mask, col, row, width, height)
        foreign = ground.foreign_pixels(col, row, width, height)
        if foreign is not None:
            codes[foreign] = IGNORE
        return codes, foreign
