"""Files as people save them give the clean file's numbers, or a message that names the cause."""

import re

import numpy as np
import pandas as pd
import pytest

from hgsfi_dist.data.reading.gathering import MAX_ROWS
from hgsfi_dist.errors import InputError
from tests.tables.pump import BODY, CLEAN, HEADER, LINES, PUMP, SPACED, assert_is_pump, with_notes

SAME = {
    "clean": CLEAN,
    "semicolons and decimal commas": PUMP.to_csv(index=False, sep=";", decimal=","),
    "quoted decimal commas": PUMP.to_csv(index=False, decimal=","),
    "tabs and decimal commas": PUMP.to_csv(index=False, sep="\t", decimal=","),
    "spaces": '"t °C" speed\tflow\n' + SPACED,
    "spaces and decimal commas": '"t °C" speed flow\n' + SPACED.replace(".", ","),
    "NumPy's header": '# "t °C" speed flow\n' + SPACED,
    "R's row numbers": '"t °C" "speed" "flow"\n' + PUMP.set_axis(range(1, 7)).to_csv(sep=" ", header=False),
    "a title that names the target": 'The flow test\n\n"t °C" speed flow\n' + SPACED,
    "details above the header": "Pump test,,\nTarget,flow,\nRows,6,\n,,\n" + CLEAN,
    "blank rows": HEADER + "\n,,\n" + "  \n".join(LINES) + ",,\n\n",
    "another case and spaces": " T °C , SPEED , Flow \n" + BODY.replace(",", " , "),
    "trailing separators": HEADER + BODY.replace("\n", ",\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "a saved index": PUMP.to_csv(),
    "an index saved twice": PUMP.reset_index().rename(columns={"index": "Unnamed: 0"}).to_csv(),
    "a named index": PUMP.reset_index().to_csv(index=False),
    "thousands commas": re.sub(r",(\d)(\d{3}[.\d]*)", r',"\1,\2"', CLEAN),
    "Fortran's exponents": CLEAN.replace("1200.5", "1.2005D+03").replace("0.1", "1d-1"),
    "a space before a quote": with_notes("a, b", "c").replace(',"', ', "'),
    "inches in the notes": with_notes("pipe", "ok").replace("pipe", 'pipe of 5"'),
    "typographic minus": CLEAN.replace("-", "−"),
    "notes": with_notes("a, b; c", "two\nlines", "典患脸撤"),
    "rare Chinese words": with_notes("典患脸撤", "ok"),
    "dates": with_notes("31.01.2024", "2024-02-01", "12:30"),
    "a category called average": with_notes("good", "average"),
    "notes left off some rows": HEADER.strip() + ",notes\n" + BODY.replace("\n", ",ok\n", 1),
    **{name: CLEAN.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")},
}


@pytest.mark.parametrize("content", SAME.values(), ids=SAME)
def test_a_saved_variant_gives_the_same_numbers(read, content):
    assert_is_pump(read(content))


def summed(label):
    return f"{label},{PUMP['speed'].sum()},{PUMP['flow'].sum():.2f}\n"


SETTLED = {
    "units": (HEADER + "°C,1/min,m³/h\n" + BODY, "row 2 .* units", {"first_row": 3}),
    "labelled totals": (CLEAN + summed("Total"), "row 8 .* totals", {"last_row": 7}),
    "bare totals": (CLEAN + summed("37.1"), "row 8 .* totals", {"last_row": 7}),
    "a footer": (CLEAN + "Source: the lab\n", "row 8 has 1 cell", {"last_row": 7}),
    "a footer with separators": (CLEAN + "Source: the lab,,\n", "row 8, column 't °C'", {"last_row": 7}),
    "a blank": (CLEAN + "1,,3\n", "row 8, column 'speed'.* blank", {"drop_blanks": True}),
    "a mark for missing": (CLEAN + "1,2,n/a\n", "row 8, column 'flow'.* blank", {"drop_blanks": True}),
    "thousands in one column": (CLEAN.replace("1080", '"1,080"'), "'1,080' could", {"decimal": "point"}),
}


@pytest.mark.parametrize(("content", "cause", "settings"), SETTLED.values(), ids=SETTLED)
def test_the_setting_in_the_message_settles_it(read, content, cause, settings):
    [(key, value)] = settings.items()
    with pytest.raises(InputError, match=f"{cause}.*data.{key}={str(value).lower()}"):
        read(content)
    assert_is_pump(read(content, **settings))


REFUSED = {
    "a stray word": (CLEAN.replace("1210", "about 1210"), "row 4, column 'speed': 'about 1210'"),
    "infinity": (CLEAN.replace("1210", "1e999"), "row 4, column 'speed'.* not a finite number"),
    "a superscript": (CLEAN.replace("1210", "10²"), "row 4, column 'speed'"),
    "units in every cell": (PUMP.assign(mass="12 kg").to_csv(index=False), "row 2, column 'mass'"),
    "mixed decimal marks": (CLEAN.replace("7.5", '"7,5"'), "row 4, column 't °C': '7,5' is written unlike"),
    "an unquoted comma": (CLEAN.replace("7.5", "7,5"), "row 4 has 4 cells"),
    "a comma that shifts into the notes": (with_notes("").replace("1210", "1,210"), "row 4 has 5 cells"),
    "a missing cell": (CLEAN.replace("1210,", ""), "row 4 has 2 cells"),
    "a spaced name": ("t °C speed flow\n" + SPACED, "row 2 has 3 cells.*quotes"),
    "an open quote": (CLEAN.replace("7.5", '"7.5'), "quotation mark"),
    "an open quote in the notes": (with_notes("ok", "x").replace("ok", '"ok', 1), "quotation mark.*line 2"),
    "a second header": (CLEAN + CLEAN, "row 8, column"),
    "a subtotal": (CLEAN + summed("Subtotal") + BODY, "row 8 .* totals"),
    "no header": (BODY, "no row of column names.*data.header_row=0"),
    "a near name": (CLEAN.replace("flow", "flows"), "no column 'flow'.*did you mean 'flows'"),
    "the target twice": (CLEAN.replace("speed", "flow"), "could be any of"),
    "a constant target": (PUMP.assign(flow=2).to_csv(index=False), "'flow' is constant"),
    "too few rows": (HEADER + LINES[0], "too few rows"),
    "no input": (PUMP[["flow"]].to_csv(index=False), "no column can serve as an input"),
    "nothing": ("\n\n", "empty"),
    "no file": (None, "no such file"),
    "another code page": ("расход;давление;flow\n1;2;3\n".encode("cp1251"), "data.encoding"),
}


@pytest.mark.parametrize(("content", "message"), REFUSED.values(), ids=REFUSED)
def test_a_fault_is_named_in_one_line(read, content, message):
    with pytest.raises(InputError, match=message) as refusal:
        read(content)
    assert "\n" not in str(refusal.value)


@pytest.mark.parametrize("separator", [";", "\t"])
@pytest.mark.parametrize("mark", [".", ","])
def test_three_digits_after_a_mark_are_never_guessed_at(read, separator, mark):
    content = "x;flow\n950;1\n1.080;2\n1.215;4\n".replace(";", separator).replace(".", mark)
    with pytest.raises(InputError, match="decimal mark or a thousands separator"):
        read(content)
    as_decimal, as_thousands = ("point", "comma") if mark == "." else ("comma", "point")
    assert read(content, decimal=as_decimal).data.inputs[1, 0] == 1.08
    assert read(content, decimal=as_thousands).data.inputs[1, 0] == 1080


def test_a_fault_far_down_keeps_its_row_number_and_its_column(read):
    lines = [f"{row},{row % 7}\n" for row in range(60_000)]
    lines[55_000] = "oops,1\n"
    with pytest.raises(InputError, match="row 55004, column 'x': 'oops'"):
        read("Title\n\nx,flow\n" + "".join(lines))


def test_irregular_rows_far_down_keep_their_cells_and_numbers(read):
    lines = [f"{row},{row % 7},ok\n" for row in range(70_000)]
    lines[33_332:33_335] = ['1,2,"two\n# lines"\n', "\n", "3,4\n"]
    table = read("x,flow,notes\n" + "".join(lines))
    assert table.data.inputs[33_331:33_335, 0].tolist() == [33_331, 1, 3, 33_335]
    assert table.row_numbers[33_331:33_335].tolist() == [33_333, 33_334, 33_336, 33_337]
    with pytest.raises(InputError, match=r"quotation mark.*line 70003"):
        read("x,flow,notes\n" + "".join(lines) + '5,6,"open\n7,8,ok\n')


def test_a_doubling_series_is_no_totals_row(read):
    assert len(read("n,flow\n" + "".join(f"{2**k},{3 * 2**k}\n" for k in range(20))).data) == 20


def test_settings_for_a_bare_file_and_another_code_page(read):
    assert read(BODY, target="C", header_row=0).data.names == ("A", "B")
    content = ("ток,напор,расход\n" + 20 * BODY).encode("cp1251")
    with pytest.raises(InputError, match=r"set data\.encoding"):
        read(content, target="расход")
    assert read(content, target="расход", encoding="cp1251").data.names == ("ток", "напор")


def test_every_unused_column_and_dropped_row_is_accounted_for(read):
    frame = PUMP.assign(site="Bern", g=9.81, spare=None, w=[1, 2, None, 4, 5, 6])
    table = read(frame.to_csv(), weights="W", drop_blanks=True)
    assert [name for name, _ in table.left_out] == ["column A", "site", "g", "spare"]
    assert table.input_letters == ("B", "C")
    assert table.dropped_rows.tolist() == [4]
    assert table.row_numbers.tolist() == [2, 3, 5, 6, 7]
    assert table.data.weights.tolist() == [1, 2, 4, 5, 6]


def test_named_inputs_keep_their_order_commas_and_brackets(read):
    content = '"a, total",[Na+],junk,flow\n1,2,x,3\n2,1,4,5\n3,7,5,4\n'
    assert read(content, inputs=["[Na+]", "a, total"]).input_columns == ("[Na+]", "a, total")
    with pytest.raises(InputError, match="'flow' is named twice"):
        read(content, inputs=["flow"])


def test_a_weight_must_be_positive(read):
    with pytest.raises(InputError, match="row 2, column 't °C': a weight must be positive"):
        read(CLEAN, weights="t °C")


def test_known_standard_deviations_give_the_weights(read):
    sigma = np.array([0.5, 1, 2, 4, 0.25, 8])
    table = read(PUMP.assign(error=sigma).to_csv(index=False), sigma="error")
    assert_is_pump(table)
    assert (table.data.weights.tolist(), table.data.known_errors) == (list(sigma**-2), True)
    assert (table.sigma_column, table.weights_column) == ("error", None)
    for wrong, cause in ((0, "must be positive"), (1e-200, "must be 1e-140 to")):
        with pytest.raises(InputError, match=f"row 7, column 'error': a standard deviation {cause}"):
            read(PUMP.assign(error=[*sigma[:5], wrong]).to_csv(index=False), sigma="error")
    with pytest.raises(InputError, match="not both"):
        read(CLEAN, sigma="speed", weights="speed")


def test_a_workbook_is_read_from_its_one_data_sheet(read, tmp_path):
    exact = PUMP.astype(object)
    exact.loc[5, "flow"], exact.loc[0, "t °C"] = repr(1000 / 3).replace(".", ","), "-3,25"
    with pd.ExcelWriter(tmp_path / "pump.xlsx") as book:
        pd.DataFrame({"About": ["Measured in 2024"]}).to_excel(book, sheet_name="Notes")
        exact.to_excel(book, sheet_name="Data", index=False, startrow=2, startcol=1)
    table = read(None, "pump.xlsx")
    assert_is_pump(table)
    assert (table.input_letters, table.row_numbers[0]) == (("B", "C"), 4)


def test_several_data_sheets_need_a_name(read, tmp_path):
    with pd.ExcelWriter(tmp_path / "pump.xlsx") as book:
        PUMP.to_excel(book, sheet_name="May")
        (2 * PUMP).to_excel(book, sheet_name="June")
    with pytest.raises(InputError, match=r"'May', 'June'.*data\.sheet"):
        read(None, "pump.xlsx")
    assert read(None, "pump.xlsx", sheet="june").data.target[0] == 2401


def test_parquet_keeps_numbers_and_leaves_out_the_rest(read, tmp_path):
    frame = PUMP.assign(
        speed=PUMP["speed"].astype(str),
        day=pd.date_range("2024-01-01", periods=6),
        wait=pd.to_timedelta(range(6), "s"),
        site=pd.Categorical(["a", "b"] * 3),
        tags=[[1]] * 6,
        valid=True,
    )
    frame.set_axis([5, 3, 9, 1, 0, 2]).to_parquet(tmp_path / "pump.parquet")
    table = read(None, "pump.parquet")
    assert_is_pump(table)
    assert len(table.left_out) == 6


def test_a_table_past_a_limit_is_refused(read):
    with pytest.raises(InputError, match="1,002 columns, and the limit is 1,000"):
        read(pd.DataFrame(np.ones((3, 1001))).add_prefix("x").assign(flow=1).to_csv(index=False))
    too_long = "x,flow\n" + "1,2\n3,4\n" * (MAX_ROWS // 2) + "5,6\n"
    with pytest.raises(InputError, match="2,000,001 rows, and the limit is 2,000,000"):
        read(too_long)
    assert len(read(too_long, last_row=101).data) == 100
