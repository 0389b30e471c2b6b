"""Measures of a map against the truth."""

from typing import TYPE_CHECKING

import numpy as np

from reconstruction.cleaning import Track
from reconstruction.field_map import CENTRAL, LOSS_THRESHOLD, SHAPE, X_DEG, Y_DEG
from sessions.session import Session

if TYPE_CHECKING:
    from stimuli.masks import Mask

HIDDEN_BELOW = 0.5  # of the target's contrast


def true_loss(mask: "Mask | None") -> np.ndarray:
    """The cells at whose centre the mask takes more than half of the contrast."""
    return np.zeros(SHAPE, bool) if mask is None else mask.at(X_DEG, Y_DEG) < HIDDEN_BELOW


def true_hidden(session: Session, track: Track) -> np.ndarray:
    """For each row, 1 if the mask hid the target and 0 if not, from the stored visibility.

    It is NaN without gaze, and where the visibility does not belong to the place in the field that gaze gives: the mask
    runs ahead of the newest sample in a saccade, and the target is blanked around a dropout.
    """
    hidden = session.scored().frames.visibility[track.frame] < HIDDEN_BELOW
    in_scotoma = session.mask is not None and session.mask.at(*np.nan_to_num(track.field_deg).T) < HIDDEN_BELOW
    return np.where(track.valid & (hidden == in_scotoma), hidden, np.nan).astype(np.float32)


def balanced_accuracy(p_loss: np.ndarray, lost: np.ndarray) -> float:
    """The mean of sensitivity and specificity over the central 40° x 24°; an unanswered cell is half right.

    With no loss it is the specificity alone.
    """
    right = np.where(np.isnan(p_loss), 0.5, (p_loss >= LOSS_THRESHOLD) == lost)
    return float(np.mean([right[cells].mean() for cells in (CENTRAL & lost, CENTRAL & ~lost) if cells.any()]))


def spearman(p_loss: np.ndarray, true_share: np.ndarray) -> float:
    """The paper's measure: rank correlation over the cells that both maps have.

    It is NaN if the true map is constant. A constant estimate of a map that is not scores 0.
    """
    both = np.isfinite(p_loss) & np.isfinite(true_share)
    estimated, true = _centred_ranks(p_loss[both]), _centred_ranks(true_share[both])
    if not true.any():
        return np.nan
    return float(estimated @ true / np.sqrt((estimated @ estimated) * (true @ true))) if estimated.any() else 0.0


def _centred_ranks(values: np.ndarray) -> np.ndarray:
    _, group, sizes = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(sizes) - sizes / 2 - len(values) / 2)[group]
