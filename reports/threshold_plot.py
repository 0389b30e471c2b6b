"""The plots of a single-field analysis: values in dB, the greyscale, and deviations with their probabilities."""

from typing import Any

import numpy as np

from reconstruction.field_map import HALF_HEIGHT_DEG, HALF_WIDTH_DEG
from reports.field_plot import UNTESTED, Chart, draw_scale
from reports.sentence import signed
from reports.sheet import BODY_PT, SMALL_PT, SOFT, Box, Sheet
from stimuli.grid import GRID_24_2_DEG, SPACING_DEG, interpolate_field, temporal_side
from strategies.threshold.result import ThresholdField

WHITE_DB = 35.0
PIXELS_PER_DEG = 4
SCALE_STEP_DB = 5
# Each probability level's symbol: the denser, the rarer among healthy eyes.
SYMBOLS: dict[float, dict[str, Any]] = {
    0.05: {"facecolor": "white"},
    0.02: {"facecolor": "0.75"},
    0.01: {"facecolor": "0.42"},
    0.005: {"facecolor": "black"},
}


def draw_values(sheet: Sheet, box: Box, field: ThresholdField) -> None:
    chart, size_pt = _grid_chart(sheet, box), min(9.0, box.width / 9.5)
    for (x_deg, y_deg), label, status in zip(field.positions_deg, field.labels, field.status, strict=True):
        if status == "untested":
            sheet.rectangle(chart.square(x_deg, y_deg, SPACING_DEG - 1), **UNTESTED)
        else:
            text = f"({label})" if status == "inferred" else label
            shrink = 0.85 if status == "inferred" else 1
            chart.text(x_deg, y_deg, text, size_pt * shrink, color="black" if field.reliable else "0.55")
    if field.eye != "OU":
        x_deg = field.positions_deg[field.blind_spot][0, 0]
        corners = [
            (x_deg - 2.9, -5.7),
            (x_deg + 2.9, -5.7),
            (x_deg + 2.9, 5.7),
            (x_deg - 2.9, 5.7),
            (x_deg - 2.9, -5.7),
        ]
        chart.lines([corners], SOFT, 0.5, linestyles=[(0, (3, 2))])


def draw_greyscale(sheet: Sheet, box: Box, field: ThresholdField, mark: str) -> None:
    chart = Chart(sheet, box)
    x_deg, y_deg = (
        (np.arange(2 * half * PIXELS_PER_DEG) + 0.5) / PIXELS_PER_DEG - half
        for half in (HALF_WIDTH_DEG, HALF_HEIGHT_DEG)
    )
    x_deg = x_deg * temporal_side(field.eye)  # the field's values are laid out as a right eye's
    darkness = np.zeros((len(y_deg), len(x_deg)))
    shown_db = field.sensitivity_db if field.reliable else np.full(len(GRID_24_2_DEG), np.nan)
    if np.isfinite(shown_db[~field.blind_spot]).any():
        surface_db = interpolate_field(shown_db, x_deg, y_deg)
    for index, (point_x, point_y) in enumerate(GRID_24_2_DEG):
        square = np.ix_(np.abs(y_deg - point_y) < SPACING_DEG / 2, np.abs(x_deg - point_x) < SPACING_DEG / 2)
        if np.isnan(shown_db[index]) or np.isnan(shown_db[~field.blind_spot]).all():
            darkness[square] = np.nan
            continue
        values_db = surface_db[square]
        if field.blind_spot[index]:  # the surface passes over these two points
            nearness = np.clip(1.6 - np.hypot(x_deg[square[1]] - point_x, y_deg[square[0]] - point_y) / 1.9, 0, 1)
            values_db = values_db + nearness * (shown_db[index] - values_db)
        darkness[square] = _darkness(values_db, field.floor_db)
    chart.shade(darkness)
    chart.frame(field.eye, mark)
    if not field.reliable:
        sheet.stamp(box, "UNRELIABLE: NOT SHOWN", min(11, box.width / 7.5))


def draw_greyscale_key(sheet: Sheet, box: Box, floor_db: float) -> None:
    span_db = max(WHITE_DB - floor_db, SCALE_STEP_DB)
    ticks_db = [db for db in range(0, int(WHITE_DB), SCALE_STEP_DB) if db > floor_db + 2.5]
    labels = {
        0.0: f"<{floor_db:.0f}",
        **{(db - floor_db) / span_db: f"{db}" for db in ticks_db},
        1.0: f"{WHITE_DB:g} dB",
    }
    draw_scale(sheet, box, _darkness(np.linspace(floor_db, floor_db + span_db, 100), floor_db), labels)


def draw_deviations(sheet: Sheet, box: Box, field: ThresholdField, values_db: np.ndarray) -> None:
    """Where the screen was too dim, the true deviation is lower than the number: it is underlined."""
    chart = _grid_chart(sheet, box)
    for (x_deg, y_deg), value_db, below in zip(field.positions_deg, values_db, field.below_range, strict=True):
        if np.isfinite(value_db):
            chart.text(x_deg, y_deg, signed(value_db), min(BODY_PT, box.width / 7.8))
            if below:
                chart.lines([((x_deg - 2.2, y_deg - 1.9), (x_deg + 2.2, y_deg - 1.9))], "black", 0.5)


def draw_probabilities(sheet: Sheet, box: Box, field: ThresholdField, levels: np.ndarray) -> None:
    chart = _grid_chart(sheet, box)
    for (x_deg, y_deg), level in zip(field.positions_deg, levels, strict=True):
        if level in SYMBOLS:
            sheet.rectangle(chart.square(x_deg, y_deg, SPACING_DEG - 1.8), **SYMBOLS[level])
        elif np.isfinite(level):
            sheet.rectangle(chart.square(x_deg, y_deg, 0.55), facecolor="black", linewidth=0)


def draw_probability_key(sheet: Sheet, left_mm: float, y_mm: float) -> None:
    for number, (level, style) in enumerate(SYMBOLS.items()):
        sheet.rectangle(Box(left_mm + 20 * number, y_mm - 1.4, 2.8, 2.8), **style)
        sheet.text(left_mm + 20 * number + 4, y_mm, level_text(level), SMALL_PT)


def level_text(level: float) -> str:
    return f"P < {100 * level:g}%" if level < 1 else ""


def _darkness(sensitivity_db: np.ndarray, floor_db: float) -> np.ndarray:
    """Black is the screen's floor. The curve keeps the healthy range pale, as on a perimeter's print."""
    return np.clip((WHITE_DB - sensitivity_db) / max(WHITE_DB - floor_db, SCALE_STEP_DB), 0, 1) ** 1.6


def _grid_chart(sheet: Sheet, box: Box) -> Chart:
    chart = Chart(sheet, box)
    chart.meridians(ticks=False)
    return chart
