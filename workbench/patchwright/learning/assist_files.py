"""Finding the outlining model's files, which needs no torch and so fails quickly."""

import json
import re
from pathlib import Path

from patchwright.errors import PatchwrightError
from patchwright.learning.hub import fetched
from patchwright.wording import gist

DEFAULT_MODEL = "facebook/sam2.1-hiera-tiny"
_CONFIG, _WEIGHTS = _FILES = "config.json", "model.safetensors"


def model_folder(model: str) -> Path:
    """Where the files of a hub name or a folder are. Only a name that is not cached needs the network."""
    is_hub_name = re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", model) and not Path(model).exists()
    folder = _fetched(model) if is_hub_name else Path(model)
    try:
        if missing := [name for name in _FILES if not (folder / name).is_file()]:
            raise ValueError(f"it lacks {' and '.join(missing)}" if folder.is_dir() else "there is no such folder")
        config = json.loads((folder / _CONFIG).read_bytes())
        if not isinstance(config, dict) or config.get("model_type") not in ("sam2", "sam2_video"):
            raise ValueError(f"its {_CONFIG} describes something else")
        if config.get("transformers_weights", _WEIGHTS) != _WEIGHTS:
            raise ValueError(f"its {_CONFIG} names other weights than {_WEIGHTS}")
    except (OSError, ValueError) as error:
        raise unusable(folder, error) from error
    return folder


def unusable(folder: Path, error: Exception) -> PatchwrightError:
    return PatchwrightError(
        folder, f"cannot be loaded as a SAM 2 model ({gist(error)})", f"Download {_by_hand(DEFAULT_MODEL)}"
    )


def _fetched(name: str) -> Path:
    try:
        return fetched(name, _FILES)
    except Exception as error:  # The hub's client raises types of its own, which change between releases.
        raise PatchwrightError(
            f"Outlining model {name}",
            f"is not on this computer and could not be downloaded ({gist(error)})",
            f"Connect to huggingface.co once, after which it is cached. Or download {_by_hand(name)}",
        ) from error


def _by_hand(name: str) -> str:
    return (
        f"{_CONFIG} and {_WEIGHTS} from https://huggingface.co/{name} into a folder, and choose it as the model folder."
    )
