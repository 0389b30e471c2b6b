"""Turn a journal into its session file: at the end of every exam, and after a crash."""

import glob
import json
import zlib
from collections.abc import Iterator
from dataclasses import replace
from math import isqrt
from pathlib import Path

import h5py
import numpy as np
from filelock import FileLock, Timeout

from sessions import hdf5
from sessions.journal import SUFFIX, JournalReader, Kind, journal_lock, journal_path, release
from sessions.session import Correction, Event, SessionInfo
from userfiles.errors import UserError
from userfiles.output import new_file

BATCH_BYTES = 4_000_000  # memory stays at this, however long the session
MAX_TORN_BYTES = 100_000  # a crash tears only the last record; more than this is damage
MAX_INFO_BYTES = 4096  # a journal shorter than this holds no gaze
LOCK_WAIT_S = 1.0
LOCK_TRIES = 30


def recover(path: Path, out: Path | None = None) -> Path:
    """Publish an interrupted recording, as `out` if given. A session that is already whole is left as it is."""
    path = path.with_name(path.name.removesuffix(SUFFIX))
    if journal_path(path).exists():
        lock = _wait_for_lock(path)
        try:
            if journal_path(path).exists():
                publish(path, out or path)
                return out or path
        finally:
            release(lock)
    hdf5.read_session(path)
    return path


def interrupted_sessions(folder: Path) -> list[Path]:
    """The sessions under the folder that have a journal which nobody is writing."""
    interrupted = []
    for journal in sorted(folder.rglob(f"*{SUFFIX}")):
        path = journal.with_suffix("")
        lock = journal_lock(path)
        try:
            lock.acquire(timeout=0)
        except Timeout:
            continue
        release(lock)
        interrupted.append(path)
    return interrupted


def publish(path: Path, out: Path) -> None:
    """Write the file, and only then remove the journal. The caller holds the journal's lock."""
    journal = journal_path(path)
    reader = JournalReader(journal)
    records = iter(reader)
    kind, payload = next(records, (None, b""))
    if kind != Kind.INFO:
        if reader.unread_bytes <= MAX_INFO_BYTES:
            journal.unlink()
            raise UserError(f"{path}: the exam stopped before anything was recorded, so there is nothing to recover.")
        raise UserError(f"{journal} is damaged at its start, and cannot be recovered. It has been left as it is.")
    header = json.loads(payload)
    if _session_id(out) == header["id"]:  # a crash came between publishing and tidying up
        for _ in records:
            pass
    else:
        if out.exists():
            raise UserError(f"{out} already exists and is another session. Recover to a new name with --out.")
        for leftover in out.parent.glob(f".{glob.escape(out.stem[:100])}.????????.part*"):
            leftover.unlink()
        with new_file(out) as temporary, hdf5.open_for_writing(temporary, "w") as file:
            _copy_records(header, records, file)
    if reader.unread_bytes > MAX_TORN_BYTES:
        kept = journal.replace(journal.with_name(journal.name + ".damaged"))
        raise UserError(
            f"The journal is damaged part of the way through. {out} holds what precedes the damage; the "
            f"{reader.unread_bytes:,} bytes from there on are kept in {kept}."
        )
    journal.unlink()


def _copy_records(header: dict, records: Iterator[tuple[Kind, bytes]], file: h5py.File) -> None:
    hdf5.create_groups(file)
    batches = {Kind.FRAMES: bytearray(), Kind.SAMPLES: bytearray()}
    events, complete = [], False

    def flush(kind: Kind) -> None:
        group = kind.name.lower()
        hdf5.append_rows(file, group, np.frombuffer(bytes(batches[kind]), hdf5.GROUP_DTYPES[group]))
        batches[kind].clear()

    for kind, payload in records:
        if kind in batches:
            batches[kind] += payload
            if len(batches[kind]) > BATCH_BYTES:
                flush(kind)
        elif kind == Kind.EVENT:
            events.append(Event(*json.loads(payload)))
        elif kind == Kind.MASK:
            texels = np.frombuffer(zlib.decompress(payload), np.uint8)
            hdf5.write_mask(file, texels.reshape(isqrt(len(texels)), -1))
        elif kind == Kind.COMPLETE:
            complete = True
    for kind in batches:
        flush(kind)
    info = replace(SessionInfo(**header["info"]), complete=complete)
    hdf5.write_description(file, info, events, [Correction(*values) for values in header["corrections"]])
    file.attrs["id"] = header["id"]


def _session_id(path: Path) -> str | None:
    try:
        with hdf5.open_session(path) as file:
            return file.attrs.get("id")
    except UserError:
        return None


def _wait_for_lock(path: Path) -> FileLock:
    """Wait for a writer that is finishing, but not for one that is still recording."""
    lock, journal = journal_lock(path), journal_path(path)
    sizes = []
    for _ in range(LOCK_TRIES):
        try:
            lock.acquire(timeout=LOCK_WAIT_S)
        except Timeout:
            sizes.append(journal.stat().st_size if journal.exists() else 0)
            if len(sizes) > 1 and sizes[-1] > sizes[-2]:
                break
        else:
            return lock
    raise UserError(f"{path} is still being recorded. Stop that exam first: it then saves the session itself.")
