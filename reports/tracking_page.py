"""The body of a tracking exam's page."""

import numpy as np

from reconstruction.field_map import LOSS_THRESHOLD, FieldMap
from reports import facts
from reports.field_plot import (
    ASPECT,
    UNTESTED,
    Chart,
    chart_box,
    draw_coverage,
    draw_loss,
    draw_mask,
    draw_scale,
    draw_summary_24_2,
)
from reports.sentence import watermark_of
from reports.sheet import SMALL_PT, SOFT, Box, Sheet
from sessions.session import Session

TICK_ROOM_MM = 7.0
TITLE_MM, KEY_MM = 6.0, 15.0
SIDE_MM = 53.0  # the width of the two small charts


def draw_maps(sheet: Sheet, box: Box, session: Session, field: FieldMap) -> float:
    """The map, with the true mask beside it if there was one, and the key. Returns where they end."""
    mark, top_mm = watermark_of(session), box.top + TITLE_MM
    room_mm = (box.width - TICK_ROOM_MM - 3) / 2 if session.mask else box.width - SIDE_MM - 5
    width_mm = min(room_mm - TICK_ROOM_MM / 2 * (1 if session.mask else 2), (box.height - TITLE_MM - KEY_MM) / ASPECT)
    main = chart_box(box.left + TICK_ROOM_MM, top_mm, width_mm)
    sheet.caption(main, "Probability of loss, as the patient sees")
    draw_loss(sheet, main, field, mark)
    if session.mask:
        truth = Chart(sheet, chart_box(box.right - width_mm, top_mm, width_mm))
        sheet.caption(truth.box, "The true mask (simulated scotoma)")
        draw_mask(truth, session.mask)
        truth.frame(field.eye, mark)
        sheet.paragraph(Box(truth.box.left, main.bottom + 5, width_mm, 10), _agreement(session, field), SMALL_PT)
    else:
        side_mm = min(SIDE_MM, (main.height - TITLE_MM - 1) / 2 / ASPECT)
        upper = chart_box(box.right - SIDE_MM, top_mm, side_mm)
        lower = upper._replace(top=main.bottom - upper.height)
        sheet.caption(upper, "On the 24-2 grid, in %")
        draw_summary_24_2(sheet, upper, field)
        sheet.caption(lower, "Where the target was")
        draw_coverage(sheet, lower, field)
        caption = "A larger dot is more time there. These are probabilities, not dB."
        sheet.paragraph(Box(lower.left, lower.bottom + 1, SIDE_MM, 7), caption, SMALL_PT, color=SOFT)
    draw_key(sheet, Box(main.left, main.bottom + 5.5, main.width, 8), field)
    return main.bottom + KEY_MM


def draw_key(sheet: Sheet, box: Box, field: FieldMap | None = None) -> None:
    bar = Box(box.left + 2, box.top, 28, 2.8)
    draw_scale(sheet, bar, np.linspace(0, 1, 100), {0: "0", 0.5: "50", 1: "100%"})
    keys = [(UNTESTED, "not tested"), ({"facecolor": "0.45", "linewidth": 0.9}, f"≥ {LOSS_THRESHOLD:.0%}: likely loss")]
    for (style, label), left_mm in zip(keys, (bar.right + 5, bar.right + 26), strict=True):
        sheet.rectangle(Box(left_mm, bar.top, 4, bar.height), **style)
        sheet.text(left_mm + 5, bar.middle[1], label, SMALL_PT)
    if field and field.reliable and (spot := field.blind_spot):
        text = (
            "Blind spot: found, and not counted as loss."
            if spot.found
            else "Blind spot: not found; dashes mark its usual place."
        )
        sheet.text(bar.right + 5, bar.bottom + 2.8, text, SMALL_PT, color=SOFT)


def draw_tables(sheet: Sheet, box: Box, session: Session, field: FieldMap) -> float:
    left = box._replace(width=0.45 * box.width)
    right = Box(left.right + 7, box.top, box.width - left.width - 7, box.height)
    top_mm = sheet.heading(left, "Reliability")
    rows = [("Verdict", "reliable" if field.reliable else "UNRELIABLE"), *facts.recording_rows(session)]
    left_end_mm = sheet.table(left._replace(top=top_mm), rows + facts.tracking_reliability_rows(field))
    sheet.heading(right, "Eye movements")
    end_mm = sheet.table(right._replace(top=top_mm), facts.movement_rows(field.features))
    return max(left_end_mm, sheet.table(right._replace(top=end_mm + 1), facts.pursuit_rows(field.features), 17.5))


def _agreement(session: Session, field: FieldMap) -> str:
    assert session.mask
    hidden = session.mask.at(field.x_deg, field.y_deg) < 0.5
    parts = [
        f"{field.flagged[cells].mean():.0%} of {name}"
        for name, cells in (("what the mask hid", hidden & field.answered), ("the rest", ~hidden & field.answered))
        if cells.any()
    ]
    return "Black hid the target." + (f" In the tested part, the map flags {', and '.join(parts)}." if parts else "")
