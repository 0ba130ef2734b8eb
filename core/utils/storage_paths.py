"""The location of the files that a server keeps, and durable writes to them."""

import os
from pathlib import Path

from platformdirs import user_data_path


def get_data_directory() -> Path:
    return Path(os.environ.get("HINDCAST_DATA") or user_data_path("hindcast", appauthor=False))


def flush_to_disk(path: Path) -> None:
    """Call fsync on a file, or on a directory after a rename in it. Windows cannot open a directory."""
    is_directory = path.is_dir()
    if is_directory and os.name != "posix":
        return
    descriptor = os.open(path, os.O_RDONLY if is_directory else os.O_RDWR)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
