"""Finding the outlining model's files, which needs no torch and so fails quickly."""

import json
import re
from pathlib import Path

from patchwright.errors import PatchwrightError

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
        folder, f"cannot be loaded as a SAM 2 model ({_gist(error)})", f"Download {_by_hand(DEFAULT_MODEL)}"
    )


def _fetched(name: str) -> Path:
    import huggingface_hub as hub  # Slow to load, and the window wants only the model's name.

    # A download with `local_files_only` would still call the hub, for its telemetry.
    config, weights = (hub.try_to_load_from_cache(name, file) for file in _FILES)
    if isinstance(config, str) and isinstance(weights, str):
        return Path(weights).parent
    try:
        # With no network this fails at once, where a download would keep trying for half a minute.
        hub.get_hf_file_metadata(hub.hf_hub_url(name, _CONFIG))
        hub.hf_hub_download(name, _CONFIG)
        return Path(hub.hf_hub_download(name, _WEIGHTS)).parent
    except Exception as error:  # The hub's client raises types of its own, which change between releases.
        raise PatchwrightError(
            f"Outlining model {name}",
            f"is not on this computer and could not be downloaded ({_gist(error)})",
            f"Connect to huggingface.co once, after which it is cached. Or download {_by_hand(name)}",
        ) from error


def _by_hand(name: str) -> str:
    return (
        f"{_CONFIG} and {_WEIGHTS} from https://huggingface.co/{name} into a folder, and choose it as the model folder."
    )


def _gist(error: BaseException) -> str:
    return (str(error).strip() or type(error).__name__).splitlines()[0][:200].rstrip(".")
