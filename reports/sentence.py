"""A result in words: one plain sentence, and the warnings that stand above it."""

from typing import NamedTuple

import numpy as np

from reconstruction.field_map import X_DEG, Y_DEG, FieldMap
from sessions.quality import quality_of
from sessions.session import Session
from stimuli.grid import temporal_side
from strategies.threshold.result import ThresholdField

Result = FieldMap | ThresholdField

CENTRE_DEG = 5.0
MOSTLY = 0.75  # of the loss must lie in a region for the sentence to name it
ENOUGH_ANSWERED = 0.5
DOUBTFUL_FROM = 0.25
DOUBTFUL_AREA_DEG2 = 20
DEEP_LEVEL = 0.01
CHANCE_POINTS = 1  # of 52 reach that level in many healthy eyes


class Alert(NamedTuple):
    heading: str
    text: str


def warnings_of(session: Session, result: Result | None = None) -> list[Alert]:
    """All that keeps the page from being read as a person's sound result."""
    info, alerts = session.info, []
    if info.simulated:
        alerts.append(Alert("SIMULATED DATA", "The gaze is not that of a person who watched this exam."))
    if info.scotoma != "none":
        alerts.append(Alert("SIMULATED SCOTOMA", f"A mask on the screen ({info.scotoma}) hid part of the field."))
    if result is not None and not result.reliable:
        alerts.append(Alert("UNRELIABLE", " ".join(result.reasons)))
    if not info.complete:
        alerts.append(Alert("INCOMPLETE", "The exam ended early. Only what was recorded until then is used."))
    if quality_of(session).overrides:
        alerts.append(Alert("CALIBRATION OVERRIDDEN", "A check of the calibration failed, and the operator went on."))
    if isinstance(result, FieldMap) and result.reliability.cautions:
        alerts.append(Alert("CAUTION", " ".join(result.reliability.cautions)))
    return alerts


def watermark_of(*sessions: Session) -> str:
    if any(session.info.simulated for session in sessions):
        return "SIMULATED"
    return "SIMULATED SCOTOMA" if any(session.info.scotoma != "none" for session in sessions) else ""


def plain_sentence(result: Result) -> str:
    if not result.reliable:
        return "This exam was not reliable, so it shows neither normal vision nor loss."
    return _of_map(result) if isinstance(result, FieldMap) else _of_thresholds(result)


def indices_line(result: Result) -> str:
    if not result.reliable:
        return "No result"
    if isinstance(result, FieldMap):
        return f"Loss {result.flagged.sum():,} deg²; {np.floor(100 * result.answered_share):.0f}% covered"
    if deviations := result.deviations:
        return f"MD {signed(deviations.md_db, 1)} dB, PSD {deviations.psd_db:.1f} dB"
    return "No age, so no MD"


def signed(value: float, digits: int = 0) -> str:
    """With a true minus sign, and none on zero."""
    return f"{round(value, digits) + 0.0:.{digits}f}".replace("-", "−")


def _of_map(field: FieldMap) -> str:
    flagged = field.flagged
    tested = f"{np.floor(100 * field.answered_share):.0f}% of the central 40° × 24°"
    if flagged.any():
        where = _place(X_DEG[flagged], Y_DEG[flagged], field.eye)
        area = "1 square degree" if flagged.sum() == 1 else f"{flagged.sum():,} square degrees"
        return f"Loss of vision is likely over {area}, {where}; the map covers {tested}."
    if field.reliability.brief:
        return f"No loss was found, but {field.duration_s:.0f} s of tracking is too little to call the field normal."
    if field.answered_share < ENOUGH_ANSWERED:
        return f"The map covers only {tested}, which is too little to call the field normal."
    if (doubtful := field.p_loss >= DOUBTFUL_FROM).sum() >= DOUBTFUL_AREA_DEG2:
        return f"No likely loss was found, but {doubtful.sum():,} square degrees are in doubt; the map covers {tested}."
    return f"No loss of vision was found on this map, which covers {tested}."


def _of_thresholds(field: ThresholdField) -> str:
    if (deviations := field.deviations) is None:
        missed = field.below_range & ~field.blind_spot
        unseen = f"; the brightest flash was too dim at {missed.sum()} of 52 points" if missed.any() else ""
        return f"No age is on record, so the values cannot be compared with those of healthy eyes{unseen}."
    deep = (deviations.total_p <= DEEP_LEVEL) | (field.below_range & ~field.blind_spot)
    points = f"{deep.sum()} of 52 points {'is' if deep.sum() == 1 else 'are'} clearly below normal"
    if deep.any():
        points += f", {_place(field.positions_deg[deep, 0], field.positions_deg[deep, 1], field.eye)}"
    if deviations.md_p < 1 or deviations.psd_p < 1:
        how = "reduced" if deviations.md_p < 1 else "more uneven than is normal"
        return f"Sensitivity is {how} for this age" + (f": {points}." if deep.any() else ", with no deep loss.")
    if deep.sum() > CHANCE_POINTS or (field.below_range & deep).any():
        return f"Overall sensitivity is within normal limits for this age, but {points}."
    return "Sensitivity is within normal limits for this age."


def _place(x_deg: np.ndarray, y_deg: np.ndarray, eye: str) -> str:
    """The smallest named region that holds most of these positions."""
    central = np.hypot(x_deg, y_deg) <= CENTRE_DEG
    names = ("right", "left") if eye == "OU" else ("temporal", "nasal")
    sides = dict(zip(names, (x_deg * temporal_side(eye) > 0, x_deg * temporal_side(eye) < 0), strict=True))
    levels = {"upper": y_deg > 0, "lower": y_deg < 0}
    regions = {
        "at the centre of the field": np.hypot(x_deg, y_deg) <= CENTRE_DEG + 1,
        **{f"in the {a} {b} field": level & side for a, level in levels.items() for b, side in sides.items()},
        **{f"in the {name} field": half for name, half in (sides | levels).items()},
    }
    for name, inside in regions.items():
        if inside.mean() >= MOSTLY:
            place = name if inside.all() else f"mostly {name}"
            break
    else:
        place = "in several parts of the field"
    return place + (f", reaching into the central {CENTRE_DEG:g}°" if central.any() and "centre" not in place else "")
