"""Map a person's visual field from their eye movements.

The public names load on first use, so that importing this module costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from app.results import result_of as reconstruct
    from sessions.hdf5 import read_session
    from sessions.recordings import read_recording
    from strategies.threshold.api import threshold_exam
    from userfiles.errors import UserError

__all__ = ["UserError", "read_recording", "read_session", "reconstruct", "threshold_exam"]

_SOURCES = {
    "UserError": ("userfiles.errors", "UserError"),
    "read_recording": ("sessions.recordings", "read_recording"),
    "read_session": ("sessions.hdf5", "read_session"),
    "reconstruct": ("app.results", "result_of"),
    "threshold_exam": ("strategies.threshold.api", "threshold_exam"),
}


def __getattr__(name: str) -> Any:
    if name not in _SOURCES:
        raise AttributeError(f"module 'gazefield' has no attribute '{name}'; it has {', '.join(__all__)}")
    module, attribute = _SOURCES[name]
    return getattr(import_module(module), attribute)


def __dir__() -> list[str]:
    return __all__


if __name__ == "__main__":
    from app.cli import main

    main()
