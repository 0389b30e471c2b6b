"""Which points of the 24-2 grid the strategies test, and how they lie to each other."""

import numpy as np

from stimuli.grid import BLIND_SPOT, GRID_24_2_DEG, SPACING_DEG

POINTS = len(GRID_24_2_DEG)
MAX_DB = 40
LEVELS_DB = np.arange(MAX_DB + 1.0)

IS_BLIND_SPOT = np.isin(np.arange(POINTS), BLIND_SPOT)
SEEING = np.flatnonzero(~IS_BLIND_SPOT)  # the 52 points that models, errors and indices cover
DISTANCE_DEG = np.linalg.norm(GRID_24_2_DEG[:, None] - GRID_24_2_DEG, axis=-1)
# NEIGHBOURS[i, j]: j is one of the eight points around i, and not in the blind spot.
NEIGHBOURS = (DISTANCE_DEG > 0) & (DISTANCE_DEG < 1.5 * SPACING_DEG) & ~IS_BLIND_SPOT


def index_at(x_deg: float, y_deg: float) -> int:
    """The nearest point, in the right eye's layout."""
    return int(np.linalg.norm(GRID_24_2_DEG - (x_deg, y_deg), axis=1).argmin())


def on_grid(values: np.ndarray, fill: float = np.nan) -> np.ndarray:
    """Lay the values of the 52 seeing points, along the first axis, out on the 54."""
    spread = np.full((POINTS, *values.shape[1:]), fill)
    spread[SEEING] = values
    return spread
