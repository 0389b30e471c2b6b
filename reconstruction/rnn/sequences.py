"""What the network reads: windows of 250 steps at 60 Hz."""

from dataclasses import dataclass

import numpy as np

from calibration.geometry import field_positions
from reconstruction.cleaning import Track, length_deg

RATE_HZ = 60
STEPS = 250
INPUTS = 18
HIGH_CONTRAST = 0.16  # midway between the paper's two, on a ratio scale


@dataclass(frozen=True, eq=False)
class Sequences:
    """A track at 60 Hz. `row` is each step's row of the track. The other arrays have a row for each step or trial."""

    row: np.ndarray
    target_deg: np.ndarray
    gaze_deg: np.ndarray
    valid: np.ndarray
    trial_bounds: np.ndarray  # first step, and the step after the last
    categories: np.ndarray  # high contrast (0.5 if unknown), and saccadic pursuit

    def window(self, trial: int, start: int) -> np.ndarray:
        """The steps of a window; those beyond the trial repeat its last."""
        return np.minimum(start + np.arange(STEPS), self.trial_bounds[trial, 1] - 1)


def sequences_of(track: Track) -> Sequences:
    rows, categories = [], []
    for trial in track.trials():
        rows.append(np.arange(trial.start, trial.stop - 0.5, track.rate_hz / RATE_HZ).round().astype(np.int32))
        contrast = track.contrast[trial].max()
        categories.append((0.5 if np.isnan(contrast) else contrast > HIGH_CONTRAST, track.jump[trial].any()))
    row, ends = np.concatenate(rows), np.cumsum([len(steps) for steps in rows])
    return Sequences(
        row,
        track.target_deg[row].astype(np.float32),
        track.bridged_gaze_deg[row].astype(np.float32),
        track.valid[row],
        np.column_stack([[0, *ends[:-1]], ends]),
        np.array(categories, np.float32),
    )


def encode(target_deg: np.ndarray, gaze_deg: np.ndarray, valid: np.ndarray) -> np.ndarray:
    """The network's input, steps x batch x INPUTS.

    It is all derived from gaze and target. Handing over their difference and their steps, at scales near 1, spares a
    small network thousands of iterations of learning to subtract.
    """
    field_deg = field_positions(target_deg, gaze_deg)
    distance_deg = length_deg(field_deg)[..., None]
    gaze_step_deg, target_step_deg = (np.diff(deg, axis=0, prepend=deg[:1]) for deg in (gaze_deg, target_deg))
    approach_deg = (gaze_step_deg * field_deg).sum(axis=-1, keepdims=True) / (distance_deg + 0.5)
    return np.concatenate(
        [
            field_deg / 8,
            np.tanh(field_deg),
            np.log(distance_deg + 0.5) - 1,
            np.tanh(distance_deg / 2 - np.array([1.5, 3, 5], np.float32)),
            gaze_deg / 15,
            np.arcsinh(2 * gaze_step_deg),
            np.arcsinh(2 * target_step_deg),
            np.arcsinh(2 * approach_deg),
            np.arcsinh(2 * length_deg(gaze_step_deg))[..., None],
            np.arcsinh(length_deg(target_step_deg))[..., None],
            ~valid[..., None],
        ],
        axis=-1,
        dtype=np.float32,
    )
