"""Reading what users saved, and writing without ever leaving half a file."""

import os
import secrets
import shutil
import stat
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from eyehand_core.errors import InputError

MEGABYTE = 1 << 20
_STANDARD_OUTPUT = 1


@contextmanager
def open_text(path: Path, most_bytes: int) -> Iterator[TextIO]:
    """Open a UTF-8 file; whatever goes wrong in reading it becomes an `InputError`."""
    try:
        if path.stat().st_size > most_bytes:
            raise InputError(f"{path}: larger than the limit of {most_bytes // MEGABYTE} MB")
        with path.open(encoding="utf-8-sig", newline="") as file:
            yield file
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8") from None


@contextmanager
def atomic_write(path: Path) -> Iterator[Path]:
    """Yield a draft with the same suffix, which `path` receives only if the block completes.

    A file is replaced in one step and keeps its permissions. A symbolic link, a pipe or a device
    stays what it is, and is written through. Any failure to write becomes an `InputError`.
    """
    try:
        writing = _writing_through if _is_stream(path) else _replacing
        with writing(path) as draft:
            yield draft
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}") from None


def _is_stream(path: Path) -> bool:
    """Return whether `path` must be written to, not replaced. Refuse a folder."""
    try:
        mode = path.stat().st_mode
    except FileNotFoundError:
        return False
    if stat.S_ISDIR(mode):
        raise InputError(f"cannot write {path}: it is a folder")
    return not stat.S_ISREG(mode) or _is_standard_output(path)


def _is_standard_output(path: Path) -> bool:
    return os.path.samestat(path.stat(), os.fstat(_STANDARD_OUTPUT))


@contextmanager
def _replacing(path: Path) -> Iterator[Path]:
    target = path.resolve()
    if target.exists() and not os.access(target, os.W_OK):
        raise InputError(f"cannot write {path}: it is read-only")
    draft = target.with_name(f".eyehand-{secrets.token_hex(4)}{path.suffix}")
    try:
        draft.touch()
        if target.exists():
            shutil.copymode(target, draft)
        yield draft
        with draft.open("rb") as file:
            os.fsync(file.fileno())  # Some file systems report a full disk no sooner.
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def _writing_through(path: Path) -> Iterator[Path]:
    with tempfile.NamedTemporaryFile(prefix="eyehand-", suffix=path.suffix) as draft:
        yield Path(draft.name)
        # Opened anew, a redirected standard output would lose what it already holds.
        destination = os.dup(_STANDARD_OUTPUT) if _is_standard_output(path) else path
        with open(draft.name, "rb") as source, open(destination, "wb") as stream:  # noqa: PTH123
            shutil.copyfileobj(source, stream)


def make_folder(folder: Path) -> None:
    """Create a folder for results, if it is not there."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot create the folder {folder}: {error.strerror}") from None
