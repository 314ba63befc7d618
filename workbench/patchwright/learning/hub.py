"""Files of pretrained models. This needs no torch, and so fails quickly."""

from collections.abc import Sequence
from pathlib import Path

#: Behind a mirror, `HF_HUB_ETAG_TIMEOUT` may be set to years, which overflows the timer of the hub's client.
_LONGEST_WAIT_S = 86_400


def fetched(name: str, files: Sequence[str]) -> Path:
    """The cache's folder with these files of a model on the hub. Only those that it lacks need the network."""
    import huggingface_hub as hub  # Slow to load, and the window never downloads.

    # A download with `local_files_only` would still call the hub, for its telemetry.
    paths = [hub.try_to_load_from_cache(name, file) for file in files]
    if not all(isinstance(path, str) for path in paths):
        patience = hub.constants.HF_HUB_ETAG_TIMEOUT = min(hub.constants.HF_HUB_ETAG_TIMEOUT, _LONGEST_WAIT_S)
        # With no network this fails at once, where a download would keep trying for half a minute.
        hub.get_hf_file_metadata(hub.hf_hub_url(name, files[0]), timeout=patience)
        paths = [hub.hf_hub_download(name, file) for file in files]
    return Path(str(paths[-1])).parent
