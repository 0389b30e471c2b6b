"""Write files so that they appear whole or not at all, and keep users' text harmless in them."""

import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from userfiles.errors import UserError

SESSION_SUFFIXES = (".h5", ".hdf5", ".journal", ".edf")
HDF5_SIGNATURE = b"\x89HDF"


@contextmanager
def new_file(path: Path, *, replace: bool = False) -> Iterator[Path]:
    """Yield a temporary path to write; on success it becomes `path`, readable by its owner alone.

    An existing file is refused. Results that can be made again (maps, reports) pass `replace`, which still never
    replaces a recording.
    """
    if path.is_dir():
        raise UserError(f"{path} is a folder. Give the name of a file.")
    if path.exists() and (not replace or _is_recording(path)):
        raise exists_error(path)
    with temporary_beside(path) as temporary:
        yield temporary
        sync(temporary)
        if replace:
            temporary.replace(path)
        else:
            _rename_without_overwriting(temporary, path)


@contextmanager
def temporary_beside(path: Path) -> Iterator[Path]:
    """Yield an empty private file in the folder of `path`, with its suffix; it is removed afterwards."""
    path.parent.mkdir(parents=True, exist_ok=True)
    descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=f".{path.stem[:100]}.", suffix=f".part{path.suffix}")
    os.close(descriptor)
    try:
        yield Path(name)
    finally:
        Path(name).unlink(missing_ok=True)


def sync(path: Path) -> None:
    """Wait until the file's content is on the disk."""
    with path.open("r+b") as file:
        os.fsync(file.fileno())


def exists_error(path: Path) -> UserError:
    return UserError(f"{path} already exists, and is never overwritten. Choose another name.")


def file_name_part(text: str) -> str:
    """Reduce a user's text to letters, digits and hyphens, which are safe in a file name on every system."""
    return re.sub(r"[\W_]+", "-", text).strip("-")[:40] or "x"


def spreadsheet_text(text: str) -> str:
    """Quote text that a spreadsheet would run as a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) or text.startswith(("\t", "\r")) else text


def _is_recording(path: Path) -> bool:
    with path.open("rb") as file:
        return path.suffix.lower() in SESSION_SUFFIXES or file.read(len(HDF5_SIGNATURE)) == HDF5_SIGNATURE


def _rename_without_overwriting(source: Path, path: Path) -> None:
    try:
        os.link(source, path)
    except OSError:
        # Either the name is taken, or this is a USB stick or network share without hard links.
        if path.exists():
            raise exists_error(path) from None
        source.rename(path)
