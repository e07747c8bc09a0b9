"""An Excel workbook's table, with each cell as text."""

import datetime
import io
import re
import warnings
import zipfile
from typing import Any

import openpyxl

from kgmend import limits
from kgmend.errors import KgmendError, did_you_mean
from kgmend.graph import formats
from kgmend.graph.options import Reading

Rows = list[tuple[int, list[str]]]
_UNCOMPUTED = re.compile(rb'<c r="(\w+)"(?![^>]*t="str")[^>]*><f\b(?:[^>]*/>|[^>]*>[^<]*</f>)(?:<v ?/>|<v></v>)?</c>')


def sheet_rows(data: bytes, reading: Reading) -> Rows:
    """The rows of the chosen sheet, or of the only visible one that has two columns."""
    try:
        with warnings.catch_warnings(action="ignore"):  # Of styles and extensions that openpyxl does not know.
            return _sheet_rows(data, reading)
    except (KgmendError, MemoryError):
        raise
    except Exception as error:  # A damaged workbook can raise nearly anything.
        raise reading.fault(f"not a readable workbook: {error}.") from error


def _sheet_rows(data: bytes, reading: Reading) -> Rows:
    archive = zipfile.ZipFile(io.BytesIO(data))
    formats.check_expansion(len(data), sum(member.file_size for member in archive.infolist()), reading.origin)
    book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
    sheets: dict[str, Any] = {sheet.title: sheet for sheet in book.worksheets}
    chosen = reading.options.get("sheet")
    if chosen and chosen not in sheets:
        raise reading.fault(f'no sheet is called "{chosen}".{did_you_mean(chosen, sheets)}')
    names = [chosen] if chosen else [name for name, sheet in sheets.items() if sheet.sheet_state == "visible"]
    found = {name: _rows(sheets[name], reading) for name in names}
    tables = [name for name, rows in found.items() if any(sum(map(bool, cells)) > 1 for _, cells in rows)]
    if len(tables) > 1:
        raise reading.fault(
            f"the sheets {', '.join(tables)} each hold a table. Choose one with `kgmend convert --sheet NAME`."
        )
    name = (tables or names)[0]
    if uncomputed := _UNCOMPUTED.search(archive.read(sheets[name]._worksheet_path)):
        raise reading.fault(f"the formula in {uncomputed[1].decode()} has no saved result. Open and save the workbook.")
    return found[name]


def _rows(sheet: Any, reading: Reading) -> Rows:
    sheet.reset_dimensions()  # Many programs state them wrongly.
    rows, empty = [], 0
    for line, cells in enumerate(sheet.iter_rows(), 1):
        texts = [_text(cell) for cell in cells]
        empty += texts.count("") + 1
        if empty > limits.MOST_EMPTY_CELLS or line > 1 << 20:
            raise reading.fault(f"a table may have {limits.MOST_EMPTY_CELLS:,} empty cells at most.", line)
        if any(texts):
            rows.append((line, texts))
    return rows


def _text(cell: Any) -> str:
    match value := cell.value:
        case None:
            return ""
        case bool():
            return str(value).upper()
        case int() | float() if float(value).is_integer() and abs(value) < 1e18:
            # A code such as 007 is often the number 7 with the format 000.
            return str(int(value)).zfill(len(cell.number_format) if set(cell.number_format) == {"0"} else 0)
        case float():
            return f"{value:.15g}"  # The digits that Excel keeps.
        case datetime.datetime():
            return value.isoformat().removesuffix("T00:00:00")
    return str(value).replace("_x000D_", "")
