"""Read a user's text file within a size limit."""

from pathlib import Path

from userfiles.errors import UserError


def require_file(path: Path, limit_bytes: int) -> None:
    """Refuse a path that is not a file, or is larger than the limit."""
    if not path.is_file():
        raise UserError(f"{path}: there is no such file. Check the name and the folder.")
    size_bytes = path.stat().st_size
    if size_bytes > limit_bytes:
        raise UserError(
            f"{path}: the file has {size_bytes / 1e6:,.1f} MB; the limit for its kind is {limit_bytes / 1e6:,.1f} MB."
        )


def read_text(path: Path, limit_bytes: int) -> str:
    """Return the text of a UTF-8 file, with or without a byte-order mark, and with any line endings."""
    require_file(path, limit_bytes)
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise UserError(f"{path}: this is not UTF-8 text. Save it as UTF-8 (in Excel: 'CSV UTF-8').") from None
