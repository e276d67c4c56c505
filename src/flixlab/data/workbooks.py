"""The sheets of an Excel or OpenDocument workbook, as rows of text."""

import datetime
import zipfile

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from flixlab.data.files import File
from flixlab.data.layouts import Rows
from flixlab.errors import FlixlabError

# A full sheet of a million ratings unpacks to about 0.2 GB.
MAX_WORKBOOK_BYTES = 10**9


def read_sheets(file: File) -> dict[str, Rows]:
    """The visible sheets by name. Row 1 of a sheet is its first row here, empty or not."""
    with file.seekable() as stream:
        if zipfile.is_zipfile(stream):
            with zipfile.ZipFile(stream) as parts:
                file.check_size(sum(p.file_size for p in parts.infolist()), MAX_WORKBOOK_BYTES)
        stream.seek(0)
        try:
            book = CalamineWorkbook.from_filelike(stream)
            return {
                sheet.name: _rows(book, sheet.name)
                for sheet in book.sheets_metadata
                if sheet.typ == SheetTypeEnum.WorkSheet
                and sheet.visible == SheetVisibleEnum.Visible
            }
        except CalamineError as error:
            raise FlixlabError(f"{file.name} can't be read as a workbook: {error}.") from None


def _rows(book: CalamineWorkbook, name: str) -> Rows:
    sheet = book.get_sheet_by_name(name)
    above: Rows = [[] for _ in range(sheet.start[0] if sheet.start else 0)]
    return above + [[_as_text(cell) for cell in row] for row in sheet.to_python()]


def _as_text(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    if isinstance(cell, datetime.timedelta):
        minutes = round(cell.total_seconds() / 60)
        return f"{minutes // 60}:{minutes % 60:02}"
    return str(cell).strip()
