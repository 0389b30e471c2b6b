"""A result's main plots alone, for a screen."""

from matplotlib.figure import Figure

from reconstruction.field_map import FieldMap
from reports import threshold_page, tracking_page
from reports.sentence import Result, indices_line, watermark_of
from reports.sheet import HEADING_PT, Box, Sheet, styled
from sessions.session import Session

SIZE_MM = (186.0, 106.0)


@styled
def result_figure(session: Session, result: Result) -> Figure:
    """Whoever shows this must show `warnings_of` beside it."""
    sheet = Sheet(*SIZE_MM)
    box = Box(3, 1, SIZE_MM[0] - 6, SIZE_MM[1] - 2)
    if isinstance(result, FieldMap):
        tracking_page.draw_maps(sheet, box, session, result)
    else:
        end_mm = threshold_page.draw_sensitivity(sheet, box, session, result)
        sheet.text(box.left, end_mm + 3, indices_line(result), HEADING_PT + 2, bold=True)
        sheet.text(box.right, end_mm + 3, watermark_of(session), HEADING_PT + 2, bold=True, ha="right")
    return sheet.figure
