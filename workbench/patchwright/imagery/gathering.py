"""From the files and folders that a user names to the images among them."""

import os
import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from patchwright.errors import PatchwrightError
from patchwright.files import IMAGE_SUFFIXES, PathNames, each_path, find_files, short_names
from patchwright.imagery.scene import Scene, describe_scene
from patchwright.imagery.stacking import band_groups, share_ground, write_stack
from patchwright.wording import counted, listed

_MASK_FOLDER = re.compile(r"masks?|labels?|annotations?|gt|ground[ _-]?truth", re.IGNORECASE)
_MASK_NAME = re.compile(r"mask|label(?!l?ed)|annot|truth|(?<![a-z])(gt|seg)(?![a-z])", re.IGNORECASE)


@dataclass
class Gathered:
    files: list[Path]
    #: Those that a folder's search has turned up. One that does not fit may be skipped, where a named one is refused.
    found: set[Path]
    notes: list[str] = field(default_factory=list)

    def skip(self, files: Collection[Path], why: str) -> None:
        if files:
            self.files = [file for file in self.files if file not in files]
            self.notes.append(
                f"Skipped {counted(len(files), 'file')} {why}: {listed(sorted(short_names(list(files)).values()), 4)}."
            )


def gather_images(paths: PathNames, stacks: Path, *, stack: bool = False, skip: Collection[Path] = ()) -> Gathered:
    """Files of single bands become one image each, in the folder `stacks`; with `stack`, all files do, in order."""
    named = each_path(paths)
    files = find_files(named, IMAGE_SUFFIXES, skip=skip)
    gathered = Gathered(files, set(files) - set(named))
    masks = {file for root in named if root.is_dir() for file in gathered.found if is_in_mask_folder(file, root)}
    if len(masks) < len(files):
        gathered.skip(masks, "in folders of masks")
    groups = [[describe_scene(file) for file in gathered.files]] if stack else band_groups(gathered.files)
    for group in groups:
        members = [scene.path for scene in group]
        path, place = write_stack(group, stacks), gathered.files.index(members[0])
        gathered.files = [
            path if n == place else f for n, f in enumerate(gathered.files) if n == place or f not in members
        ]
    if groups:
        order = listed((_tail(scene, groups[0]) for scene in groups[0]), 16)
        gathered.notes.append(f"Made {counted(len(groups), 'scene')} of the bands {order}, in that order.")
        others = gathered.found.intersection(gathered.files)
        gathered.skip({file for file in others if _accompanies(file, groups)}, "beside the bands")
    return gathered


def _tail(scene: Scene, group: Sequence[Scene]) -> str:
    """Its name from the first word that the group does not share."""
    shared = os.path.commonprefix([one.name for one in group])  # noqa: RUF071
    return scene.name[shared.rfind("_") + 1 :]


def is_in_mask_folder(file: Path, root: Path) -> bool:
    return file.is_relative_to(root) and any(map(_MASK_FOLDER.fullmatch, file.relative_to(root).parts[:-1]))


def _accompanies(file: Path, groups: Sequence[Sequence[Scene]]) -> bool:
    """A coarser copy of a band, a cloud mask or a preview."""
    with suppress(PatchwrightError):
        scene = describe_scene(file)
        return any(len(scene.bands) != len(group) and share_ground(group[0], scene) for group in groups)
    return False


def gather_masks(paths: PathNames, images: PathNames) -> list[Path]:
    """In a folder that holds the images too, the masks are the files whose names or subfolders say so."""
    files, others = [], each_path(images)
    for path in each_path(paths):
        found = find_files(path, IMAGE_SUFFIXES)
        if path.is_dir() and any(other.is_relative_to(path) for other in others):
            found = [file for file in found if _MASK_NAME.search(str(file.relative_to(path))) and file not in others]
            if not found:
                cause = "holds the imagery, and no file or subfolder with 'mask' or 'label' in its name"
                raise PatchwrightError(path, cause, "Name the masks themselves, or a folder of their own.")
        files += found
    return list(dict.fromkeys(files))
