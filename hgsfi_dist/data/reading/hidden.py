"""Which rows and columns of a sheet are hidden. Calamine, which reads the cells, does not tell."""

import posixpath
import re
from collections.abc import Iterator
from io import BytesIO, StringIO
from typing import BinaryIO, NamedTuple
from xml.etree import ElementTree
from zipfile import ZipFile

import xlrd

# Most sheets hide nothing, and searching their bytes is far quicker than parsing them.
_XLSX_HIDES = re.compile(rb"""hidden=["'](1|true)""")
_ODS_HIDES = re.compile(rb"""visibility=["'](collapse|filter)""")
_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


class Hidden(NamedTuple):
    """Numbered from 1."""

    rows: list[range]
    columns: list[range]


def hidden_cells(file: BinaryIO, sheet: str) -> Hidden | None:
    """None for a format that cannot be asked, which is .xlsb."""
    file.seek(0)
    if file.read(2) != b"PK":
        file.seek(0)
        return _in_xls(file.read(), sheet)
    with ZipFile(file) as archive:
        if "content.xml" in archive.namelist():
            return _in_ods(archive.read("content.xml"), sheet)
        if "xl/workbook.xml" in archive.namelist():
            return _in_xlsx(archive.read(_xlsx_part(archive, sheet)))
    return None


def _in_xls(content: bytes, name: str) -> Hidden:
    book = xlrd.open_workbook(file_contents=content, formatting_info=True, on_demand=True, logfile=StringIO())
    sheet = book.sheet_by_name(name)
    rows, columns = (
        [range(position + 1, position + 2) for position, about in lines.items() if about.hidden]
        for lines in (sheet.rowinfo_map, sheet.colinfo_map)
    )
    return Hidden(rows, columns)


def _xlsx_part(archive: ZipFile, name: str) -> str:
    sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    attributes = {sheet.get("name"): sheet.attrib for sheet in sheets}[name]
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {link.get("Id"): link.attrib["Target"] for link in links}
    target = targets[{key.rpartition("}")[2]: value for key, value in attributes.items()}["id"]]
    return posixpath.normpath(posixpath.join("/xl", target)).lstrip("/")


def _in_xlsx(content: bytes) -> Hidden:
    hidden, row = Hidden([], []), 0
    for tag, attributes in _elements(content) if _XLSX_HIDES.search(content) else ():
        hides = attributes.get("hidden") in ("1", "true")
        if tag == "row":
            row = int(attributes.get("r", row + 1))
            hidden.rows.extend([range(row, row + 1)] * hides)
        elif tag == "col" and hides:
            hidden.columns.append(range(int(attributes["min"]), int(attributes["max"]) + 1))
    return hidden


def _in_ods(content: bytes, name: str) -> Hidden:
    hidden, next_number, sheet = Hidden([], []), {"rows": 1, "columns": 1}, None
    for tag, attributes in _elements(content) if _ODS_HIDES.search(content) else ():
        if tag == "table":
            sheet = attributes.get(f"{_ODS}name")
        elif sheet == name and tag in ("table-row", "table-column"):
            lines = f"{tag.removeprefix('table-')}s"
            first = next_number[lines]
            next_number[lines] += int(attributes.get(f"{_ODS}number-{lines}-repeated", 1))
            if attributes.get(f"{_ODS}visibility", "visible") != "visible":
                getattr(hidden, lines).append(range(first, next_number[lines]))
    return hidden


def _elements(content: bytes) -> Iterator[tuple[str, dict[str, str]]]:
    """Each element's tag, without its namespace, and attributes. Finished ones are freed."""
    for event, element in ElementTree.iterparse(BytesIO(content), ("start", "end")):
        if event == "start":
            yield element.tag.rpartition("}")[2], element.attrib
        else:
            element.clear()
