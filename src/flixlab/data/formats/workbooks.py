"""The sheets of an Excel or OpenDocument workbook, as rows of text."""

import datetime
import re
import zipfile

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from flixlab.data.formats.files import File
from flixlab.data.formats.layouts import Rows
from flixlab.errors import FlixlabError

# A full sheet of a million ratings unpacks to about 0.2 GB.
MAX_WORKBOOK_BYTES = 10**9
# A sheet is loaded as a full grid, so one stray cell in a far corner would fill the memory.
MAX_CELLS = 100_000_000
EXTENT = re.compile(rb'<dimension ref="[A-Z]+\d+:([A-Z]+)(\d+)"')


def read_sheets(file: File) -> dict[str, Rows]:
    """The visible sheets by name. Row 1 of a sheet is its first row here, empty or not."""
    with file.seekable() as stream:
        if zipfile.is_zipfile(stream):
            with zipfile.ZipFile(stream) as parts:
                _check_size(file, parts)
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


def _check_size(file: File, parts: zipfile.ZipFile) -> None:
    file.check_size(sum(part.file_size for part in parts.infolist()), MAX_WORKBOOK_BYTES)
    for name in parts.namelist():
        with parts.open(name) as part:
            extent = EXTENT.search(part.read(4096))
        if extent:
            letters = enumerate(reversed(extent[1]))
            width = sum((letter - ord("A") + 1) * 26**place for place, letter in letters)
            if width * int(extent[2]) > MAX_CELLS:
                raise FlixlabError(
                    f"{file.name} has a sheet that reaches {(extent[1] + extent[2]).decode()}, "
                    f"past the limit of {MAX_CELLS:,} cells. Clear the unused rows and columns."
                )


def _rows(book: CalamineWorkbook, name: str) -> Rows:
    sheet = book.get_sheet_by_name(name, load_merged_cells=False)
    above: Rows = [[] for _ in range(sheet.start[0] if sheet.start else 0)]
    return above + [[_as_text(cell) for cell in row] for row in sheet.to_python()]


def _as_text(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    if isinstance(cell, datetime.timedelta):
        minutes = round(cell.total_seconds() / 60)
        return f"{minutes // 60}:{minutes % 60:02}"
    return str(cell).strip()
