"""Locating Chronos-2's weights on disk, and downloading them on request."""

import hashlib
import os
import re
import threading
from collections.abc import Callable
from concurrent.futures import CancelledError
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

lazy from huggingface_hub import hf_hub_download, try_to_load_from_cache
lazy from tqdm import tqdm

from ...utils.errors import Refusal

REPOSITORY, DIRECTORY_VARIABLE, MEGABYTES = "amazon/chronos-2", "HINDCAST_CHRONOS", 478
INSTALL_INSTRUCTIONS = "Chronos-2 is not installed. Start Hindcast with: python run.py --pretrained"
_CONFIG_FILE, _TENSORS_FILE = "config.json", "model.safetensors"
_POLL_INTERVAL_SECONDS = 0.2


class PretrainedWeights(NamedTuple):
    directory: Path
    revision: str


def is_installed() -> bool:
    return find_spec("chronos") is not None


def find_weights(revision: str | None = None) -> PretrainedWeights | None:
    """Search `DIRECTORY_VARIABLE` if it is set, or else the local cache for `revision` and then for the latest one."""
    if not is_installed():
        return None
    if configured_path := os.environ.get(DIRECTORY_VARIABLE):
        tensors_path = Path(configured_path).expanduser().resolve() / _TENSORS_FILE
        return (
            PretrainedWeights(tensors_path.parent, _compute_digest(tensors_path, tensors_path.stat().st_mtime))
            if tensors_path.is_file()
            else None
        )
    for candidate in (revision, None):
        files = [try_to_load_from_cache(REPOSITORY, name, revision=candidate) for name in (_CONFIG_FILE, _TENSORS_FILE)]
        if all(isinstance(file, str) for file in files):
            return PretrainedWeights(directory := Path(str(files[0])).parent, directory.name)
    return None


def describe_missing_weights() -> str:
    if not is_installed():
        return INSTALL_INSTRUCTIONS
    if os.environ.get(DIRECTORY_VARIABLE):
        return f"The folder that {DIRECTORY_VARIABLE} names has no {_TENSORS_FILE}."
    return "Its weights have not been downloaded."


def can_download(revision: str | None = None) -> bool:
    """Return whether the cache has no weights, or lacks `revision` and that is a commit hash."""
    if not is_installed() or os.environ.get(DIRECTORY_VARIABLE):
        return False
    return not (weights := find_weights(revision)) or _parse_commit_hash(revision) not in (None, weights.revision)


def download_weights(revision: str | None, progress: Callable[[float], None]) -> None:
    """Download `revision`, or the latest one. The requests contain no user data.

    `progress` runs on the calling thread, unlike the Xet client's callbacks. If it raises, the download is abandoned.
    """
    download = _Download(_parse_commit_hash(revision))
    download.start()
    try:
        while download.is_alive():
            download.join(_POLL_INTERVAL_SECONDS)
            progress(download.fraction)
    finally:
        download.is_cancelled = True
    if error := download.error:
        cause = str(error.__cause__ or error).partition("\n")[0][:160].rstrip(".")
        raise Refusal(
            f"Chronos-2 could not be downloaded from huggingface.co: {cause}. Check the connection, or put its files "
            f"in a folder and name that in {DIRECTORY_VARIABLE}."
        ) from error


class _Download(threading.Thread):
    def __init__(self, revision: str | None) -> None:
        super().__init__(name="WeightsDownload", daemon=True)
        self.revision, self.fraction, self.is_cancelled = revision, 0.0, False
        self.error: Exception | None = None

    def run(self) -> None:
        try:
            for name in (_CONFIG_FILE, _TENSORS_FILE):
                bar_class = self._create_bar_class(is_reported=name == _TENSORS_FILE)
                hf_hub_download(REPOSITORY, name, revision=self.revision, tqdm_class=bar_class, etag_timeout=10)
            self.fraction = 1.0
        except Exception as error:  # the client's own errors share no base with those of its HTTP library
            self.error = error

    def _create_bar_class(self, is_reported: bool) -> type:
        """Xet creates two bars for a file, of the bytes received and the bytes written. Report whichever is ahead."""
        download = self

        class ProgressBar(tqdm):  # type: ignore[misc]
            def __init__(self, *, total: int | None = None, initial: int = 0, **_: Any) -> None:
                super().__init__(disable=True)
                self._byte_count, self._total_bytes = initial, total or MEGABYTES * 1e6

            def update(self, n: float = 1) -> None:
                if download.is_cancelled:
                    raise CancelledError
                self._byte_count += int(n)
                if is_reported:
                    download.fraction = max(download.fraction, min(self._byte_count / self._total_bytes, 1.0))

        return ProgressBar


def _parse_commit_hash(revision: str | None) -> str | None:
    return revision if revision and re.fullmatch("[0-9a-f]{40}", revision) else None


@cache
def _compute_digest(tensors_path: Path, modified_time: float) -> str:
    """Hash the file. `modified_time` is only part of the cache key."""
    with tensors_path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]
