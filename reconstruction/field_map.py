"""The result of a tracking exam: a probability of loss for each 1° cell of the visual field.

Maps are arrays of SHAPE, laid out as the patient sees: row 0 is the lowest, column 0 the leftmost.
"""

import csv
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from stimuli.grid import SPACING_DEG, grid_for_eye
from userfiles.output import RESULT_TABLE_MARK, new_file

HALF_WIDTH_DEG, HALF_HEIGHT_DEG = 30, 24  # holds the 24-2 grid of either eye
SHAPE = (2 * HALF_HEIGHT_DEG, 2 * HALF_WIDTH_DEG)
EXTENT_DEG = (-HALF_WIDTH_DEG, HALF_WIDTH_DEG, -HALF_HEIGHT_DEG, HALF_HEIGHT_DEG)
X_DEG, Y_DEG = np.meshgrid(np.arange(*EXTENT_DEG[:2]) + 0.5, np.arange(*EXTENT_DEG[2:]) + 0.5)
CENTRAL = (np.abs(X_DEG) < 20) & (np.abs(Y_DEG) < 12)  # the 40° x 24° over which results are counted
LOSS_THRESHOLD = 0.5  # a cell is flagged from this probability on


def cell_sums(field_deg: np.ndarray, values: np.ndarray | None = None) -> np.ndarray:
    """Add up the values (or count the rows) in each cell. Positions that are NaN or off the map are left out."""
    on_map = (np.abs(field_deg[:, 0]) < HALF_WIDTH_DEG) & (np.abs(field_deg[:, 1]) < HALF_HEIGHT_DEG)
    columns, rows = (np.floor(field_deg[on_map]).astype(int) + np.array([HALF_WIDTH_DEG, HALF_HEIGHT_DEG])).T
    weights = None if values is None else values[on_map]
    return np.bincount(rows * SHAPE[1] + columns, weights, X_DEG.size).reshape(SHAPE).astype(float)


@dataclass(frozen=True)
class Reliability:
    """`reasons` say why no map can be given; `cautions` go with a map that stands. Both are whole sentences."""

    reasons: tuple[str, ...] = ()
    cautions: tuple[str, ...] = ()
    measures: dict[str, float | None] = field(default_factory=dict)
    brief: bool = False  # loss that is found stands, but finding none means little


@dataclass(frozen=True)
class BlindSpot:
    """The natural blind spot of one eye. If it was not found, this is where it usually lies."""

    x_deg: float
    y_deg: float
    width_deg: float
    height_deg: float
    found: bool = False

    @property
    def cells(self) -> np.ndarray:
        return np.hypot((X_DEG - self.x_deg) / self.width_deg, (Y_DEG - self.y_deg) / self.height_deg) <= 0.5


@dataclass(frozen=True, eq=False)
class Estimate:
    """What a method makes of a track. The fields are those of FieldMap."""

    p_loss: np.ndarray
    uncertainty: np.ndarray
    details: dict[str, Any] = field(default_factory=dict)
    blind_spot: BlindSpot | None = None


@dataclass(frozen=True, eq=False, kw_only=True)
class FieldMap:
    """`p_loss` is NaN where nothing can be said, and everywhere if the session is not reliable.

    It is the probability of loss other than the natural blind spot. `uncertainty` is its standard deviation, from 0 to
    0.5. `coverage_s` is how long the target lay in each cell while gaze was tracked. `details` holds plain values that
    are particular to the method.
    """

    method: str
    eye: str
    simulated: bool
    duration_s: float
    p_loss: np.ndarray
    uncertainty: np.ndarray
    coverage_s: np.ndarray
    reliability: Reliability = field(default_factory=Reliability)
    blind_spot: BlindSpot | None = None
    features: dict[str, Any] = field(default_factory=dict)
    details: dict[str, Any] = field(default_factory=dict)

    x_deg = X_DEG
    y_deg = Y_DEG

    def __post_init__(self) -> None:
        if not self.reliable:
            object.__setattr__(self, "p_loss", np.full(SHAPE, np.nan))
        object.__setattr__(self, "uncertainty", np.where(self.answered, self.uncertainty, np.nan))

    def __repr__(self) -> str:
        return f"<FieldMap {self.eye}, {self.method}{', simulated' if self.simulated else ''}: {self.describe()}>"

    @property
    def reliable(self) -> bool:
        return not self.reliability.reasons

    @property
    def reasons(self) -> tuple[str, ...]:
        return self.reliability.reasons

    @property
    def answered(self) -> np.ndarray:
        return np.isfinite(self.p_loss)

    @property
    def flagged(self) -> np.ndarray:
        return self.p_loss >= LOSS_THRESHOLD

    @property
    def answered_share(self) -> float:
        """Of the central 40° x 24°."""
        return float(self.answered[CENTRAL].mean())

    @property
    def flagged_share(self) -> float | None:
        """Of the answered cells in the central 40° x 24°."""
        return float(self.flagged[CENTRAL & self.answered].mean()) if self.answered_share else None

    @property
    def mean_loss(self) -> float | None:
        """The mean probability of loss over the answered cells. It is not the mean deviation of a perimeter, in dB."""
        return float(self.p_loss[self.answered].mean()) if self.answered.any() else None

    def on_24_2(self) -> np.ndarray:
        """Mean probability of loss in the 6° square of each point of `grid_for_eye`; NaN if under half is answered."""
        values = []
        for x_deg, y_deg in grid_for_eye(self.eye):
            square = np.maximum(np.abs(X_DEG - x_deg), np.abs(Y_DEG - y_deg)) < SPACING_DEG / 2
            values.append(np.nanmean(self.p_loss[square]) if self.answered[square].mean() >= 0.5 else np.nan)
        return np.array(values)

    def describe(self) -> str:
        """The result in one line."""
        if not self.reliable:
            return "not reliable, so there is no map"
        if self.flagged_share is None:
            return "no answer in the central 40° x 24°"
        answered = int(100 * self.answered_share)  # rounded down: 100% must mean all
        return f"{answered}% of the central 40° x 24° answered, loss in {self.flagged_share:.1%} of that"

    def summary(self) -> dict[str, Any]:
        """Plain values, fit for JSON."""
        points = zip(grid_for_eye(self.eye), self.on_24_2(), strict=True)
        return _plain(
            {
                "method": self.method,
                "eye": self.eye,
                "simulated": self.simulated,
                "duration_s": self.duration_s,
                "reliable": self.reliable,
                "reasons": self.reasons,
                "cautions": self.reliability.cautions,
                "reliability": self.reliability.measures,
                "answered_share": self.answered_share,
                "flagged_share": self.flagged_share,
                "mean_loss": self.mean_loss,
                "blind_spot": self.blind_spot and vars(self.blind_spot),
                "details": self.details,
                "features": self.features,
                "grid_24_2": [{"x_deg": x, "y_deg": y, "p_loss": p_loss} for (x, y), p_loss in points],
            }
        )

    def to_csv(self, path: str | Path) -> None:
        """Write one row for each cell. An earlier map of that name is replaced."""
        spot = self.blind_spot
        columns = {
            "x_deg": X_DEG,
            "y_deg": Y_DEG,
            "p_loss": self.p_loss,
            "uncertainty": self.uncertainty,
            "coverage_s": self.coverage_s,
            "blind_spot": spot.cells if spot and spot.found else np.zeros(SHAPE),
            "simulated": np.full(SHAPE, self.simulated),
        }
        rows = np.column_stack([values.ravel() for values in columns.values()]).round(4).tolist()
        with (
            new_file(Path(path), replace=RESULT_TABLE_MARK) as temporary,
            temporary.open("w", encoding="utf-8", newline="") as file,
        ):
            writer = csv.writer(file)
            writer.writerow(columns)
            writer.writerows([f"{value:g}" if np.isfinite(value) else "" for value in row] for row in rows)


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, float):
        return round(value, 4) if np.isfinite(value) else None
    return value
