"""What the screen showed when, for a simulated observer whose samples are made a little later."""

from collections import deque

import numpy as np

MAX_FRAMES_AHEAD = 256


class ShownTargets:
    def __init__(self) -> None:
        self._coming: deque[tuple[float, float, float, float]] = deque(maxlen=MAX_FRAMES_AHEAD)
        self._showing = (0.0, 0.0, 0.0, 0.0)

    def add(self, light_s: float, x_deg: float, y_deg: float, contrast: float) -> None:
        self._coming.append((light_s, x_deg, y_deg, contrast))

    def at(self, time_s: float) -> tuple[np.ndarray, float]:
        """The target's position and contrast at that time. Times must not go back."""
        coming = self._coming
        while coming and coming[0][0] <= time_s:
            self._showing = coming.popleft()
        return np.array(self._showing[1:3], float), float(self._showing[3])
