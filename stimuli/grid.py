"""The 24-2 grid of standard perimetry, and the healthy hill of vision."""

import numpy as np

SPACING_DEG = 6
_ROWS = {21: (-9, 9), 15: (-15, 15), 9: (-21, 21), 3: (-27, 21)}  # |y|: the first and last x

# 54 x 2, in the right eye's layout (the temporal field is on the right), row by row from the top left.
GRID_24_2_DEG = np.array(
    [(x, y) for y in range(21, -22, -SPACING_DEG) for x in range(_ROWS[abs(y)][0], _ROWS[abs(y)][1] + 1, SPACING_DEG)],
    dtype=float,
)
GRID_24_2_DEG.flags.writeable = False
BLIND_SPOT = [25, 34]  # indices of (15, 3) and (15, -3)
ZERO_DB_CONTRAST = 318.3  # a perimeter's brightest flash: 3183 cd/m² on 10 cd/m²


def temporal_side(eye: str) -> int:
    """The sign of x in the temporal field. Both eyes together are laid out as a right eye."""
    return -1 if eye == "OS" else 1


def grid_for_eye(eye: str) -> np.ndarray:
    """The 54 points as this eye sees them. An index is the same place on the retina in either eye."""
    return GRID_24_2_DEG * (temporal_side(eye), 1)


def hill_of_vision_db(x_deg: np.ndarray, y_deg: np.ndarray, age_years: float) -> np.ndarray:
    """A round approximation of healthy sensitivity in a right eye, for simulation. It is not a norm."""
    return 34.5 - 0.23 * np.hypot(x_deg, y_deg) + 0.025 * x_deg - 0.05 * y_deg - 0.06 * (age_years - 50)


def interpolate_field(values: np.ndarray, x_deg: np.ndarray, y_deg: np.ndarray) -> np.ndarray:
    """Spread 54 values over a raster, one row for each y, in the right eye's layout.

    The surface passes through each point and is level there. The blind spot's points, missing values and places beyond
    the grid take the mean of the nearest points on their side of the horizontal meridian, which defects seldom cross.
    """
    known = np.isfinite(values)
    known[BLIND_SPOT] = False
    known_x, known_y = GRID_24_2_DEG[known].T
    columns, rows = np.arange(-27, 28, SPACING_DEG), np.arange(-21, 22, SPACING_DEG)
    row_y = rows[:, None, None]
    distance = np.hypot(columns[:, None] - known_x, row_y - known_y) + 100 * (row_y * known_y < 0)
    nearest = np.isclose(distance, distance.min(axis=-1, keepdims=True))
    lattice = (nearest @ values[known] / nearest.sum(axis=-1)).astype(np.float32)
    return _weights(y_deg, rows) @ lattice @ _weights(x_deg, columns).T


def _weights(positions_deg: np.ndarray, nodes_deg: np.ndarray) -> np.ndarray:
    distance = np.abs(np.clip(positions_deg, nodes_deg[0], nodes_deg[-1])[:, None] - nodes_deg)
    nearness = np.clip(1 - distance / SPACING_DEG, 0, 1)
    return (nearness**2 * (3 - 2 * nearness)).astype(np.float32)
