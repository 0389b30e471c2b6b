"""The result of a session of any kind."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from reconstruction.api import checked_method, reconstruct
from reconstruction.field_map import FieldMap
from sessions.hdf5 import read_session
from sessions.session import Session
from userfiles.errors import UserError

if TYPE_CHECKING:
    from strategies.threshold.result import ThresholdField


def result_of(
    session: Session | str | Path,
    method: str = "default",
    norms: str | Path | None = None,
    weights: str | Path | None = None,
) -> "FieldMap | ThresholdField":
    """Map the visual field from a session, or from its file.

    A tracking exam gives a FieldMap: a probability of loss for each 1° cell. `method` is "default", which needs nothing
    more, "tfce", which takes a file of `norms`, or "rnn", which takes a file of `weights`. A threshold exam gives a
    ThresholdField, in dB. Look at `reliable` before you use either.
    """
    if not isinstance(session, Session):
        session = read_session(Path(session))
    if session.info.kind != "threshold":
        return reconstruct(session, method, norms, weights)
    if checked_method(method, norms, weights) != "default":
        raise UserError(f"The method '{method}' is for tracking exams, and this is a threshold exam. Leave it out.")
    from strategies.threshold.scoring import threshold_field

    return threshold_field(session)


def write_result(path: Path, out: Path | None, **options: Any) -> dict[str, Any]:
    """Write the result of a session file as a table, if `out` is given, and return its summary."""
    session = read_session(path)
    result = result_of(session, **options)
    if out is not None:
        result.to_csv(out)
    about = {"session": str(path), "subject": session.info.subject, "complete": session.info.complete}
    return {**about, "map": out and str(out), **result.summary()}
