"""Sessions whose truth is known: healthy people or observers, with or without a simulated scotoma."""

from pathlib import Path

from sessions.hdf5 import read_session
from sessions.session import Session, SessionInfo
from userfiles.errors import UserError


def require_labelled(info: SessionInfo) -> None:
    if info.kind == "threshold":
        raise UserError("it is a threshold exam, not a tracking one.")
    if info.labels.get("defect") not in (None, "none"):
        raise UserError("its observer has a defect of its own, so its true field is unknown.")


def read_labelled(path: Path) -> Session:
    session = read_session(path)
    require_labelled(session.info)
    if any(event.detail.get("patient") for event in session.events_of("exam_start")):
        raise UserError("it is a patient's exam, so its true field is unknown.")
    if not len(session.scored().frames):
        raise UserError("it has no trials.")
    return session
