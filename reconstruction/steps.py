"""Work in steps of under a millisecond, so that an exam can do it between frames."""

from collections.abc import Generator
from typing import TypeVar

Result = TypeVar("Result")
Steps = Generator[None, None, Result]


def finish(steps: Steps[Result]) -> Result:
    """Do all the steps at once."""
    try:
        while True:
            next(steps)
    except StopIteration as done:
        return done.value
