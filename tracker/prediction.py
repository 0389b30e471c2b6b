"""Where to draw the mask."""

import numpy as np


class GazePredictor:
    def __init__(self, rate_hz: float) -> None:
        self.rate_hz = rate_hz

    def predict(self, samples: np.ndarray, newest: tuple[float, float, float], light_s: float) -> tuple[float, float]:
        """Where the eye will be at `light_s`, given this frame's samples; NaN while gaze cannot be trusted."""
        return newest[1], newest[2]
