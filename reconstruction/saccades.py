"""Find saccades by their speed, against a threshold that follows the tracker's noise."""

from dataclasses import dataclass

import numpy as np

from reconstruction.cleaning import Track, length_deg, runs

SMOOTHING_S = 0.008
MIN_SPEED_DEG_S = 38.0  # above the fastest pursuit of the walk
NOISE_MULTIPLE = 4.0  # of the median speed, where noise makes that high
WOBBLE_S = 0.02  # the eye rings after landing; movements this close together are one saccade
MIN_AMPLITUDE_DEG = 0.6


@dataclass(frozen=True, eq=False)
class Saccades:
    """The rows of the track just before each saccade and just after it."""

    start: np.ndarray
    stop: np.ndarray

    def __len__(self) -> int:
        return len(self.start)


def find_saccades(track: Track) -> Saccades:
    """Those seen whole: a saccade that touches a blink or the end of a trial is left out."""
    found = [_in_trial(track.gaze_deg[rows], track.rate_hz) + rows.start for rows in track.trials()]
    return Saccades(*np.concatenate([np.empty((2, 0), int), *found], axis=1))


def _in_trial(gaze_deg: np.ndarray, rate_hz: float) -> np.ndarray:
    span = max(1, round(SMOOTHING_S * rate_hz))
    count = len(gaze_deg) - 2 * span + 1
    if count < 1:
        return np.empty((2, 0), int)
    # The mean of `span` rows minus that of the `span` before. Element i is the speed between rows i + span - 1 and i + span.
    change_deg = sum(gaze_deg[span + row :][:count] - gaze_deg[row:][:count] for row in range(span))
    speed = length_deg(change_deg) * (rate_hz / span**2)
    known = speed[np.isfinite(speed)]
    if not len(known):
        return np.empty((2, 0), int)
    starts, stops = runs(speed > max(MIN_SPEED_DEG_S, NOISE_MULTIPLE * np.median(known[::4])))
    apart = starts[1:] - stops[:-1] > WOBBLE_S * rate_hz
    starts, stops = np.concatenate([starts[:1], starts[1:][apart]]), np.concatenate([stops[:-1][apart], stops[-1:]])
    bordered = np.concatenate([[False], np.isfinite(speed), [False]])
    whole = bordered[starts] & bordered[stops + 1]
    starts, stops = starts + span - 1, stops + span - 1
    large = length_deg(gaze_deg[stops] - gaze_deg[starts]) >= MIN_AMPLITUDE_DEG
    return np.stack([starts, stops])[:, whole & large]
