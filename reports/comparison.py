"""One subject's visits side by side, each with its change from the first reliable one."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from reconstruction.field_map import FieldMap
from reports import facts, threshold_plot, tracking_page
from reports.field_plot import ASPECT, Chart, chart_box, draw_loss
from reports.letterhead import draw_title
from reports.sentence import Result, indices_line, warnings_of, watermark_of
from reports.sheet import A4_MM, SMALL_PT, SOFT, Box, Sheet, line_mm, styled
from sessions.session import Session
from strategies.threshold.result import ThresholdField
from userfiles.errors import UserError

MAX_VISITS = 24
GAP_MM = 3.0
NOTABLE_DB = 5.0
NOTABLE_PROBABILITY = 0.3  # a cell that only drifts across the threshold has not changed
TEXT_MM, KEY_MM, FRAME_MM = 26.0, 12.0, 52.0
CAVEAT = "Tests of an unchanged eye differ too. This shows differences, and is not an analysis of progression."


class Visit(NamedTuple):
    session: Session
    result: Result


@styled
def comparison_figure(visits: Sequence[tuple[Session, Result]]) -> Figure:
    """Each eye and kind of exam has its own rows, in the order of the dates. The sheet grows beyond A4 if it must."""
    check_visit_count(len(visits))
    subjects = sorted({session.info.subject for session, _ in visits})
    if len(subjects) > 1:
        raise UserError(
            f"These sessions are of different subjects ({', '.join(subjects)}). Give visits of one subject, or "
            "correct the ID that is wrong."
        )
    series: dict[tuple[str, str], list[Visit]] = {}
    for session, result in sorted(visits, key=lambda visit: _start_of(visit[0])):
        kind = "probability of loss" if isinstance(result, FieldMap) else "sensitivity"
        series.setdefault((session.info.eye, kind), []).append(Visit(session, result))
    columns = 3 if len(series) == 1 and len(visits) <= 3 else 4
    width_mm = (Sheet().body.width + GAP_MM) / columns - GAP_MM
    row_mm = 2 * width_mm * ASPECT + TEXT_MM
    rows = sum(-(-len(each) // columns) for each in series.values())
    sheet = Sheet(A4_MM[0], max(A4_MM[1], FRAME_MM + rows * row_mm + len(series) * (KEY_MM + 6)))
    body, mark = sheet.body, watermark_of(*(session for session, _ in visits))
    top_mm = draw_title(
        sheet, "Visual field from eye movements: visits compared", subjects[0], f"{len(visits)} exams", mark
    )
    top_mm = sheet.paragraph(Box(body.left, top_mm, body.width, 8), CAVEAT) + 2

    for (eye, kind), each in sorted(series.items(), key=lambda item: item[0]):
        top_mm = sheet.heading(Box(body.left, top_mm, body.width, 0), f"{facts.EYE_NAMES[eye]}: {kind}") + 0.5
        baseline = next((visit for visit in each if visit.result.reliable), None)
        for number, visit in enumerate(each):
            row, column = divmod(number, columns)
            box = Box(body.left + column * (width_mm + GAP_MM), top_mm + row * row_mm, width_mm, row_mm)
            _draw_visit(sheet, box, visit, baseline)
        top_mm += (row + 1) * row_mm
        _draw_key(sheet, Box(body.left, top_mm, body.width, KEY_MM), each[0].result)
        top_mm += KEY_MM
    return sheet.figure


def check_visit_count(count: int) -> None:
    if not 2 <= count <= MAX_VISITS:
        raise UserError(f"A comparison takes 2 to {MAX_VISITS} sessions, and {count} were given.")


def _start_of(session: Session) -> float:
    return datetime.fromisoformat(session.info.started).timestamp() if session.info.started else 0.0


def _draw_visit(sheet: Sheet, box: Box, visit: Visit, baseline: Visit | None) -> None:
    session, result = visit
    chart = chart_box(box.left, box.top + 5, box.width)
    sheet.caption(chart, facts.date_text(session.info.started))
    if isinstance(result, FieldMap):
        draw_loss(sheet, chart, result, watermark_of(session))
    else:
        threshold_plot.draw_greyscale(sheet, chart, result, watermark_of(session))
    top_mm = sheet.paragraph(
        Box(box.left, chart.bottom + 0.6, box.width, line_mm(SMALL_PT)), indices_line(result), SMALL_PT
    )
    flags = ", ".join(alert.heading.lower() for alert in warnings_of(session, result))
    sheet.paragraph(Box(box.left, top_mm, box.width, 3 * line_mm(SMALL_PT)), flags.capitalize(), SMALL_PT, bold=True)

    below = chart._replace(top=chart.bottom + 17.5)
    if baseline is None or not result.reliable or visit is baseline:
        sheet.rectangle(below, edgecolor="0.8")
        sheet.text(*below.middle, "baseline" if visit is baseline else "not compared", ha="center", color=SOFT)
        return
    sheet.text(below.left, below.top - 2, "Change from the baseline", SMALL_PT, color=SOFT)
    change = Chart(sheet, below)
    if isinstance(result, FieldMap) and isinstance(baseline.result, FieldMap):
        _draw_map_change(change, baseline.result, result)
    elif isinstance(result, ThresholdField) and isinstance(baseline.result, ThresholdField):
        _draw_threshold_change(change, baseline.result, result)


def map_change(before: FieldMap, after: FieldMap) -> tuple[np.ndarray, np.ndarray]:
    """The cells that are newly lost and those that are lost no longer, among those that both exams tested."""
    notable = np.abs(after.p_loss - before.p_loss) >= NOTABLE_PROBABILITY
    return notable & after.flagged & ~before.flagged, notable & before.flagged & ~after.flagged


def _draw_map_change(chart: Chart, before: FieldMap, after: FieldMap) -> None:
    worse, better = map_change(before, after)
    darkness = np.where(worse, 1.0, 0.22 * (before.flagged & after.flagged))
    chart.shade(np.where(before.answered & after.answered, darkness, np.nan))
    chart.outline(better, "black", 0.7)
    chart.frame(after.eye)


def _draw_threshold_change(chart: Chart, before: ThresholdField, after: ThresholdField) -> None:
    chart.meridians(ticks=False)
    # Two screens can be compared only over the range that both reach.
    floor_db = max(before.floor_db, after.floor_db)
    change_db = np.round(np.maximum(after.sensitivity_db, floor_db) - np.maximum(before.sensitivity_db, floor_db))
    too_dim = [field.below_range | (field.sensitivity_db < floor_db) for field in (before, after)]
    for index in np.flatnonzero(~after.blind_spot & np.isfinite(change_db)):
        x_deg, y_deg = after.positions_deg[index]
        worse = change_db[index] <= -NOTABLE_DB
        if worse:
            chart.sheet.rectangle(chart.square(x_deg, y_deg, 5.7), facecolor="black", linewidth=0)
        text = "×" if too_dim[0][index] and too_dim[1][index] else f"{round(change_db[index])}"
        chart.text(x_deg, y_deg, text, chart.box.width / 7.6, color="white" if worse else "black")


def _draw_key(sheet: Sheet, box: Box, result: Result) -> None:
    if isinstance(result, FieldMap):
        tracking_page.draw_key(sheet, box)
        text = "Change: black is new loss, grey is loss in both exams, and outlined white is loss that has gone."
    else:
        threshold_plot.draw_greyscale_key(sheet, Box(box.left + 3, box.top, 44, 2.4), result.floor_db)
        text = f"Change in dB: black is a fall of {NOTABLE_DB:g} dB or more, and × was out of range in both exams."
    sheet.paragraph(Box(box.left + 96, box.top - 0.5, box.width - 96, 10), text, SMALL_PT)
