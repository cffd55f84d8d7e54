"""Comments, hidden cells and identifiers are never fitted without a word."""

import openpyxl
import pandas as pd
import pytest
import xlwt
from odf import opendocument
from odf.table import Table, TableColumn, TableRow

from hgsfi_dist.cli.main import main
from hgsfi_dist.errors import InputError
from tests.tables.pump import CLEAN, HEADER, LINES, PUMP, SPACED, assert_is_pump, with_notes

DATED = PUMP.set_axis(pd.date_range("2024-01-01", periods=6, name="day")).to_csv().splitlines(keepends=True)


@pytest.mark.parametrize(
    "comment",
    ["#2024-01-04,4,5,999", "# note", '# valve 2, "open', '"# a note, saved by Excel",,,', "  % 1,2,3,4", "//", "####"],
)
def test_a_comment_is_skipped_and_counted(read, comment):
    table = read("".join([*DATED[:3], f"{comment}\n", *DATED[3:], f"{comment}\n"]))
    assert_is_pump(table)
    assert table.notes == ("Skipped 2 comment rows: 4, 9.",)


def test_comments_do_not_hide_the_header_or_outvote_the_data(read):
    details = "".join(f"# gauge {number} at {number}.5 bar\n" for number in range(30))
    assert_is_pump(read(f'{details}# "t °C" speed flow\n{details}{SPACED}'))
    assert_is_pump(read(HEADER + "# cold, fast,flow\n" + "".join(LINES)))


def test_another_mark_can_be_named(read):
    assert_is_pump(read(CLEAN + "! 1,2,3\n", comment="!"))


def test_labels_and_error_values_are_no_comments(read):
    def labelled(*labels):
        return PUMP.set_axis(pd.Index(labels, name="tube")).to_csv()

    assert_is_pump(read(labelled(*(f"#{number}" for number in range(6)))))
    assert_is_pump(read(labelled("a", "#N/A", "c", "#DIV/0!", "e", "f")))
    assert_is_pump(read(with_notes("#1", "ok")))
    mostly = labelled("#1", "#2", "#3", "#4", "#5", "control")
    with pytest.raises(InputError, match=r"most rows start with #.*data\.comment=none"):
        read(mostly)
    assert_is_pump(read(mostly, comment="none"))


def test_the_command_says_what_it_skipped(tmp_path, capsys):
    (tmp_path / "pump.csv").write_text(CLEAN + "#1,2,3\n", encoding="utf-8")
    assert main([f"data.path={tmp_path / 'pump.csv'}", "data.target=flow", "--dry-run"]) == 0
    assert "Skipped 1 comment row: 8." in capsys.readouterr().out


# Its last row and second column are to be hidden.
PADDED = pd.concat([PUMP, PUMP[:1] * 3]).assign(spare=range(7))[["t °C", "spare", "speed", "flow"]]


def hiding_xlsx(path):
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"About": ["Pumps"]}).to_excel(book, sheet_name="Notes")
        PADDED.to_excel(book, sheet_name="Data", index=False)
        book.sheets["Notes"].row_dimensions[2].hidden = True
        book.sheets["Data"].row_dimensions[8].hidden = book.sheets["Data"].column_dimensions["B"].hidden = True


def hiding_xls(path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Data")
    for number, row in enumerate([list(PADDED), *PADDED.to_numpy().tolist()]):
        for position, cell in enumerate(row):
            sheet.write(number, position, cell)
    sheet.row(7).hidden = sheet.col(1).hidden = True
    book.save(path)


def hiding_ods(path):
    PADDED.to_excel(path, index=False, engine="odf")
    book = opendocument.load(path)
    (sheet,) = book.getElementsByType(Table)
    rows = sheet.getElementsByType(TableRow)
    rows[7].setAttribute("visibility", "filter")
    for visibility in ("visible", "collapse"):
        sheet.insertBefore(TableColumn(visibility=visibility), rows[0])
    book.save(path)


@pytest.mark.parametrize("save", [hiding_xlsx, hiding_xls, hiding_ods])
def test_hidden_rows_and_columns_are_named(read, tmp_path, save):
    name = save.__name__.replace("_", ".")
    save(tmp_path / name)
    with pytest.raises(InputError, match=r"hidden.*row 8.*data\.hidden_rows=skip"):
        read(None, name)
    table = read(None, name, hidden_rows="skip")
    assert_is_pump(table)
    assert (table.notes, table.left_out) == (("Skipped 1 hidden row: 8.",), (("spare", "hidden in the workbook"),))
    assert_is_pump(read(None, name, last_row=7))
    assert read(None, name, hidden_rows="use", inputs=["spare"]).data.inputs[:, 0].tolist() == list(range(7))


@pytest.mark.parametrize(
    ("header", "merges"),
    [
        ([["t °C", "speed", "flow"], []], ["A1:A2", "B1:B2", "C1:C2"]),
        ([["t °C", "Measured"], [None, "speed", "flow"]], ["A1:A2", "B1:C1"]),
        ([["Settings", None, "flow"], ["t °C", "speed"]], ["A1:B1", "C1:C2"]),
        ([["t °C", "speed", "flow"], [None, "1/min", "m³/h"]], ["A1:A2"]),
    ],
)
def test_a_header_with_merged_cells_is_one_row_of_names(read, tmp_path, header, merges):
    book = openpyxl.Workbook()
    for row in [*header, *PUMP.round(9).to_numpy().tolist()]:
        book.active.append(row)
    for cells in merges:
        book.active.merge_cells(cells)
    book.save(tmp_path / "pump.xlsx")
    table = read(None, "pump.xlsx")
    assert (table.input_columns, table.row_numbers.tolist()) == (("t °C", "speed"), [3, 4, 5, 6, 7, 8])


@pytest.mark.parametrize("name", ["Subject", "sample_id", "RECORD", "PatientID", "Run no.", "zip code", "id"])
def test_an_identifier_is_an_input_only_if_named(read, name):
    repeating, distinct = (
        PUMP.assign(**{name: codes}).to_csv(index=False) for codes in ([7, 7, 7, 12, 12, 12], [3, 1, 4, 15, 9, 2])
    )
    for content in (repeating, distinct):
        assert_is_pump(table := read(content))
        assert (f"data.group={name}" in dict(table.left_out)[name]) == (content is repeating)
    assert read(repeating, inputs=[name]).input_columns == (name,)


def test_a_quantity_with_such_a_name_is_an_input(read):
    whole = dict.fromkeys(["atomic number", "acid", "sample size", "cetane index"], (1, 2, 3, 5, 8, 9))
    table = read(PUMP.assign(**whole, ID=PUMP["flow"] / 7).to_csv(index=False))
    assert table.left_out == ()
