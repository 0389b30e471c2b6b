"""The result of a threshold exam."""

import csv
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from userfiles.output import RESULT_TABLE_MARK, new_file

NORMS_NOTE = "Age norms come from a bowl perimeter, not from this screen."


class CatchTrials(NamedTuple):
    errors: int
    trials: int

    @property
    def rate(self) -> float | None:
        return self.errors / self.trials if self.trials else None


@dataclass(frozen=True, eq=False)
class Deviations:
    """A field against the age norms. Arrays have 54 values, NaN at the two blind-spot points.

    A probability level is the smallest of 0.05, 0.02, 0.01 and 0.005 that the value reaches among healthy eyes, or 1.
    The pattern arrays are all NaN where too little is left to set the general height: below an MD of -20 dB, or with
    fewer than seven points inside the screen's range.
    """

    normal_db: np.ndarray
    total_db: np.ndarray
    total_p: np.ndarray
    pattern_db: np.ndarray
    pattern_p: np.ndarray
    general_height_db: float
    md_db: float
    md_p: float
    psd_db: float
    psd_p: float


@dataclass(frozen=True, eq=False, kw_only=True)
class ThresholdField:
    """Arrays have 54 values in the order of the 24-2 grid; for a left eye, each point is the mirror image.

    `positions_deg` says where each lies as the patient sees. Where `below_range` is set, the threshold is lower than
    the screen can test: `sensitivity_db` holds `floor_db`, and deviations, MD and PSD understate the loss.
    """

    eye: str
    age_years: float | None
    strategy: str
    simulated: bool
    positions_deg: np.ndarray  # 54 x 2
    sensitivity_db: np.ndarray  # NaN where nothing can be said
    interval_db: np.ndarray  # 54 x 2, the 90% interval; NaN for strategies that give none
    presentations: np.ndarray  # answered flashes at each point
    below_range: np.ndarray
    blind_spot: np.ndarray  # true at the two points that deviations and indices leave out
    floor_db: float  # the brightest flash of this screen
    deviations: Deviations | None  # None without an age, if a point is untested, or if the result is unreliable
    false_positives: CatchTrials
    false_negatives: CatchTrials
    repeated: int  # flashes shown again after a blink, lost tracking or an early saccade
    duration_s: float
    finished: bool
    reasons: tuple[str, ...]  # why the result is unreliable

    def __post_init__(self) -> None:
        if self.reasons:  # so that no page, table or export can show them
            object.__setattr__(self, "deviations", None)

    def __repr__(self) -> str:
        md = f"MD {self.deviations.md_db:+.1f} dB" if self.deviations else "no MD"
        return f"<ThresholdField {self.eye}, {md}, {'reliable' if self.reliable else 'unreliable'}>"

    @property
    def reliable(self) -> bool:
        return not self.reasons

    @property
    def measured(self) -> np.ndarray:
        """True where flashes were answered; the other values are inferred from the rest of the field."""
        return self.presentations > 0

    @property
    def status(self) -> list[str]:
        """'measured', 'inferred' or 'untested' for each point."""
        unmeasured = np.where(np.isnan(self.sensitivity_db), "untested", "inferred")
        return np.where(self.measured, "measured", unmeasured).tolist()

    @property
    def labels(self) -> list[str]:
        """Each value as it is printed: '28', '<10', or '' if untested."""
        return [
            "" if np.isnan(value_db) else f"{'<' if below else ''}{value_db:.0f}"
            for value_db, below in zip(self.sensitivity_db, self.below_range, strict=True)
        ]

    def summary(self) -> dict[str, Any]:
        """Plain values, ready for JSON."""
        indices = ("md_db", "md_p", "psd_db", "psd_p")
        return {
            "kind": "threshold",
            "strategy": self.strategy,
            "eye": self.eye,
            "age_years": self.age_years,
            "simulated": self.simulated,
            "reliable": self.reliable,
            "reasons": list(self.reasons),
            "finished": self.finished,
            **{name: round(getattr(self.deviations, name), 3) if self.deviations else None for name in indices},
            "md_understates_loss": bool((self.below_range & ~self.blind_spot).any()),
            "norms": NORMS_NOTE,
            "floor_db": round(self.floor_db, 1),
            "points_below_range": int(self.below_range.sum()),
            "points_measured": int(self.measured.sum()),
            "presentations": int(self.presentations.sum()),
            "repeated": self.repeated,
            "false_positives": {**self.false_positives._asdict(), "rate": self.false_positives.rate},
            "false_negatives": {**self.false_negatives._asdict(), "rate": self.false_negatives.rate},
            "duration_s": round(self.duration_s, 1),
        }

    def to_csv(self, path: str | Path) -> None:
        """One row for each point, at its place as the patient sees."""
        columns = {
            "x_deg": _cells(self.positions_deg[:, 0]),
            "y_deg": _cells(self.positions_deg[:, 1]),
            "sensitivity_db": _cells(self.sensitivity_db),
            "below_range": _cells(self.below_range),
            "printed_db": self.labels,
            "low_db": _cells(self.interval_db[:, 0]),
            "high_db": _cells(self.interval_db[:, 1]),
            "status": self.status,
            "presentations": _cells(self.presentations),
            "blind_spot": _cells(self.blind_spot),
        }
        for kind in ("total", "pattern"):
            for unit, digits in (("db", 2), ("p", 3)):
                values = getattr(self.deviations, f"{kind}_{unit}", np.full(len(self.labels), np.nan))
                columns[f"{kind}_deviation_{unit}"] = _cells(values, digits)
        columns["reliable"] = [str(int(self.reliable))] * len(self.labels)
        columns["simulated"] = [str(int(self.simulated))] * len(self.labels)
        with (
            new_file(Path(path), replace=RESULT_TABLE_MARK) as temporary,
            temporary.open("w", newline="", encoding="utf-8") as file,
        ):
            csv.writer(file).writerows([columns, *zip(*columns.values(), strict=True)])


def _cells(values: np.ndarray, digits: int = 2) -> list[str]:
    return ["" if np.isnan(value) else f"{round(value, digits):g}" for value in values.astype(float)]
