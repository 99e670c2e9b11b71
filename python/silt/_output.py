"""Writes rows to a file that appears whole or not at all."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from silt.errors import NotFoundError, UsageError

# By silt_format.
FORMATS = {"csv": 0, "jsonl": 1, "arrow": 2, "parquet": 3, "table": 4}
EXTENSIONS = {
    ".csv": "csv",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".arrow": "arrow",
    ".arrows": "arrow",
    ".parquet": "parquet",
    ".txt": "table",
}


def choose_format(path: str, name: str | None) -> int:
    name = name or EXTENSIONS.get(os.path.splitext(path)[1].lower())
    if name not in FORMATS:
        raise UsageError(f"{path}: format must be one of {', '.join(FORMATS)}")
    return FORMATS[name]


@contextmanager
def opened(path: str) -> Iterator[int]:
    """Gives a file descriptor. Devices and FIFOs are written directly."""
    old = os.stat(path) if os.path.exists(path) else None
    if old and not stat.S_ISREG(old.st_mode):
        with open(path, "wb") as device:
            yield device.fileno()
        return
    if not old and "://" in path:
        raise NotFoundError("rows are written to a local path, not to a URL")
    target = os.path.realpath(path)
    draft = os.path.join(os.path.dirname(target), f".silt-{os.urandom(6).hex()}")
    try:
        with open(draft, "xb") as file:
            if old:
                os.fchmod(file.fileno(), stat.S_IMODE(old.st_mode))
            yield file.fileno()
        os.replace(draft, target)
    except OSError as error:
        if error.filename == draft:
            error.filename = path
        raise
    finally:
        with suppress(FileNotFoundError):
            os.unlink(draft)
