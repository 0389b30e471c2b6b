"""What every format is given, and the kinds of file that they share."""

import csv
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np

from sessions.session import Session
from userfiles.errors import UserError
from userfiles.output import spreadsheet_text

CHUNK_ROWS = 20_000
Row = dict[str, Any]


class NothingToExport(UserError):
    """The exam ended before it had what this format needs. A study's export goes on without it."""


@dataclass(frozen=True)
class Entry:
    """One session of an export."""

    session: Session
    participant: str  # ASCII letters and digits, as is `visit`
    visit: str
    name: str  # begins the name of each of its files
    pseudonymous: bool


def write_numbers(
    file: IO[bytes], columns: Sequence[tuple[np.ndarray, str]], separator: str = ",", missing: bytes = b""
) -> None:
    """Write columns of numbers, each with its % format. One format call a chunk is what makes this quick."""
    line = (separator.join(form for _, form in columns) + "\n").encode()
    for first in range(0, len(columns[0][0]), CHUNK_ROWS):
        chunk = np.column_stack([values[first : first + CHUNK_ROWS] for values, _ in columns])
        file.write((line * len(chunk) % tuple(chunk.ravel().tolist())).replace(b"nan", missing))


def write_rows(path: Path, rows: Sequence[Row], header: Iterable[str] = (), encoding: str = "utf-8-sig") -> None:
    """Write a CSV that may hold users' text. Excel needs the byte-order mark to read it as UTF-8."""
    names = list(dict.fromkeys([*header, *(name for row in rows for name in row)]))
    with path.open("w", encoding=encoding, newline="") as file:
        writer = csv.writer(file)
        writer.writerow(names)
        writer.writerows([_cell(row.get(name)) for name in names] for row in rows)


def write_json(path: Path, values: Mapping[str, Any]) -> None:
    path.write_text(to_json(values, indent=2) + "\n", encoding="utf-8")


def to_json(value: Any, indent: int | None = None) -> str:
    """Strict JSON: NaN becomes null."""
    strict = json.loads(json.dumps(value), parse_constant=lambda _: None)
    return json.dumps(strict, indent=indent, ensure_ascii=False)


def write_mask_picture(path: Path, transmission: np.ndarray) -> None:
    from PIL import Image

    Image.fromarray(transmission[::-1]).save(path, compress_level=3)


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        return spreadsheet_text(value)
    if isinstance(value, float):
        return round(value, 6) if np.isfinite(value) else ""
    if isinstance(value, list | tuple | dict):
        return to_json(value)
    return int(value) if isinstance(value, bool) else value
