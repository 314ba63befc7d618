"""The errors that users can act on."""

from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike

from patchwright.wording import gist


class PatchwrightError(Exception):
    """Bad input: which file or setting, what is wrong with it, and what to do."""

    def __init__(self, subject: str | PathLike[str], cause: str, remedy: str) -> None:
        super().__init__(str(subject), cause, remedy)
        self.subject = str(subject)
        self.cause = cause.rstrip(". ")
        self.remedy = remedy

    def __str__(self) -> str:
        return f"{self.subject}: {self.cause}. {self.remedy}"


class Cancelled(PatchwrightError):
    """The caller's `cancel` function asked for the work to end."""

    def __init__(self, subject: str | PathLike[str]) -> None:
        super().__init__(subject, "cancelled", "Nothing was changed.")


class Damaged(PatchwrightError):
    """One of a project's own files is missing or unreadable, which a backup can mend."""

    def __init__(self, subject: str | PathLike[str], cause: str) -> None:
        super().__init__(subject, cause, "Restore it from a backup, in the window or with 'patchwright restore'.")


class NewerFormat(PatchwrightError):
    """A file is sound, but a later Patchwright has written it."""


class Undecodable(PatchwrightError):
    """A file of tensors is damaged, or is something else."""


class NoValidPixel(PatchwrightError):
    """Among the tiles of a mosaic, an empty one is no fault."""


class NoPretrainedWeights(PatchwrightError):
    """The user may want to be asked whether to train without them."""


def require_format(path: PathLike[str], version: int, newest: int) -> None:
    if version > newest:
        cause = f"has format version {version}, and this Patchwright reads up to {newest}"
        raise NewerFormat(path, cause, "Update Patchwright.")


def unreadable(path: PathLike[str], error: Exception) -> PatchwrightError:
    """For a file of a run or a comparison, of which no backup is made."""
    return PatchwrightError(path, f"cannot be read ({gist(error)})", "Restore it from a copy.")


@contextmanager
def writing(path: str | PathLike[str]) -> Iterator[None]:
    """Report a failure of the file system as an error about `path`."""
    try:
        yield
    except OSError as error:
        raise PatchwrightError(
            path,
            f"cannot be written ({error.strerror or error})",
            "Check that the disk has space and that you may write there, or choose another place.",
        ) from error
