"""The exam's clock: seconds since it began, on the wall or in a simulation."""

import time
from typing import Protocol

SPIN_S = 0.0002  # a sleep may overshoot by this much, so the end of a wait is spun


class Clock(Protocol):
    def now(self) -> float: ...

    def sleep_until(self, time_s: float) -> None: ...


class WallClock:
    def __init__(self, start_s: float = 0.0) -> None:
        self._origin_s = time.perf_counter() - start_s

    def now(self) -> float:
        return time.perf_counter() - self._origin_s

    def sleep_until(self, time_s: float) -> None:
        if (sleep_s := time_s - self.now() - SPIN_S) > 0:
            time.sleep(sleep_s)
        while self.now() < time_s:
            pass


class VirtualClock:
    """Time passes only by waiting, which takes none."""

    def __init__(self, start_s: float = 0.0) -> None:
        self._now_s = start_s

    def now(self) -> float:
        return self._now_s

    def sleep_until(self, time_s: float) -> None:
        if time_s > self._now_s:
            self._now_s = time_s
