"""The scale on which `joint` models the field, and how a point's threshold follows from its place on that scale.

Sensitivity varies little while it is normal and widely once it is damaged. So a step of the latent scale is 1 dB at
the top and several at the bottom, and the scale runs on below 0 dB, where a perimeter cannot follow.
"""

from functools import cache

import numpy as np

from strategies.threshold.layout import LEVELS_DB
from strategies.threshold.responder import normal_cdf

KNOTS_DB = (-18, 12, 22, 28, 39)
KNOT_STEPS = (0, 10, 14, 19, 30)
STEPS = np.arange(KNOT_STEPS[-1] + 1.0)

# How far a point strays from the smooth field on its own. A few stray further, and mostly downwards.
SCATTER_KNOTS_DB = (0, 5, 12, 20, 25, 30)
SCATTER_SD_DB = (1.6, 3.0, 3.4, 2.5, 1.4, 0.7)
WIDE_SHARE, WIDE_FACTOR, WIDE_SHIFT = 0.08, 2.2, -0.8
ISOLATED_CHANCE = 0.002
ISOLATED_BELOW_DB = 17


def to_steps(sensitivity_db: np.ndarray) -> np.ndarray:
    return np.interp(sensitivity_db, KNOTS_DB, KNOT_STEPS)


@cache
def isolated_table() -> np.ndarray:
    """The chance of each whole threshold through a deep defect of one point alone, whatever lies around it."""
    deep = np.maximum(ISOLATED_BELOW_DB - LEVELS_DB, 0)
    return ISOLATED_CHANCE * deep / deep.sum()


@cache
def threshold_table() -> np.ndarray:
    """The chance of each whole threshold (columns) at each step of the scale (rows)."""
    centre_db = np.interp(STEPS, KNOT_STEPS, KNOTS_DB)[:, None]
    sd_db = np.interp(centre_db, SCATTER_KNOTS_DB, SCATTER_SD_DB)
    edges_db = np.concatenate([[-np.inf], LEVELS_DB[:-1] + 0.5, [np.inf]])
    usual = np.diff(normal_cdf((edges_db - centre_db) / sd_db))
    wide = np.diff(normal_cdf((edges_db - centre_db - WIDE_SHIFT * sd_db) / (WIDE_FACTOR * sd_db)))
    return (1 - ISOLATED_CHANCE) * ((1 - WIDE_SHARE) * usual + WIDE_SHARE * wide) + isolated_table() + 1e-6
