"""A row that sums up the others is refused by its number, and rows of data are not taken for one."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

from hgsfi_dist.errors import InputError

RANDOM = np.random.default_rng(0)
ROWS = pd.DataFrame(RANDOM.uniform((900, 5, 20), (3000, 40, 90), (15, 3)).round(1), columns=["speed", "head", "flow"])
NAMED = ROWS.set_axis(pd.Index([f"pump {letter}" for letter in "abcdefghijklmno"], name="name"))
STATISTICS = ["sum", "mean", "median", "std", "var", "sem", "min", "max"]


def line(statistic, rows=ROWS):
    return ",".join(f"{value:.2f}" for value in rows.agg(statistic)) + "\n"


def assert_refused_at(read, content, row):
    with pytest.raises(InputError, match=rf"row {row} looks like a totals or summary.*data\.last_row={row - 1} "):
        read(content)
    np.testing.assert_array_equal(read(content, last_row=row - 1).data.target, ROWS["flow"])


@pytest.mark.parametrize("statistic", STATISTICS)
def test_the_numbers_alone_show_a_summary(read, statistic):
    assert_refused_at(read, NAMED.to_csv() + f"yhteenveto,{line(statistic)}", 17)
    assert_refused_at(read, ROWS.to_csv(index=False) + line(statistic), 17)
    assert_refused_at(read, ROWS.to_csv(index=False) + "\n" + line(statistic), 18)


@pytest.mark.parametrize("labels", [("Mean", "SD"), ("Min", "Max"), ("Mittelwert", "Streuung"), ("", ""), ("μ", "σ")])
def test_a_block_is_refused_at_its_first_row(read, labels):
    statistics = ("min", "max") if "Min" in labels else ("mean", "std")
    block = "".join(f"{label},{line(statistic)}" for label, statistic in zip(labels, statistics, strict=True))
    assert_refused_at(read, NAMED.to_csv() + block, 17)


def test_a_block_may_start_with_an_unknown_statistic_or_fill_one_column(read):
    assert_refused_at(read, NAMED.to_csv() + f"\nvinous,{line('skew')}keskiarvo,{line('mean')}", 18)
    assert_refused_at(read, NAMED.to_csv() + f"keskiarvo,,,{ROWS['flow'].mean():.2f}\n", 17)


def test_a_label_alone_is_enough_at_the_end_unless_it_could_be_a_name(read):
    content = NAMED.to_csv() + "Median,1,2,3\n"
    assert_refused_at(read, content, 17)
    assert len(read(content, keep_summaries=True).data) == len(read(content, last_row=17).data) == 16
    assert len(read(content.replace("Median", "Max")).data) == 16


def test_a_labelled_summary_is_found_above_and_between_the_rows(read):
    header, *lines = NAMED.to_csv().splitlines(keepends=True)
    with pytest.raises(InputError, match=r"row 2 .*the mean.*remove it"):
        read("".join([header, f"Mean,{line('mean')}", *lines]))
    with pytest.raises(InputError, match=r"row 7 .*the standard deviation.*remove it"):
        read("".join([header, *lines[:5], f"SD,{line('std', ROWS[:5])}", *lines[5:], *lines[5:]]))


def test_a_workbooks_summary_is_refused_too(read, tmp_path):
    pd.concat([ROWS, ROWS.agg(["mean", "std"])]).to_excel(tmp_path / "pump.xlsx", index=False)
    with pytest.raises(InputError, match=r"row 17 .*the mean"):
        read(None, "pump.xlsx")


def test_designs_replicates_and_scores_are_data(read):
    design = np.array([*product((100, 200), (10, 30), (1, 3)), (150, 20, 2)])
    series = "".join(f"{x},{x * x}\n" for x in range(7))
    tables = {
        "a,b,c,flow\n" + "".join(f"{a},{b},{c},{a / 10 + b + c:.1f}\n" for a, b, c in design): 9,
        "x,flow\n1.25,2.51\n2.25,4.52\n3.25,7.53\n4.25,9.54\n4.25,9.54\n": 5,
        "age,flow\n118,30\n484,58\n664,87\n1582,145\n118,33\n484,69\n664,203\n1582,203\n": 8,
        f"x,flow\n{series}\n{series}": 14,
    }
    for count in range(5, 45):
        scores = pd.DataFrame(RANDOM.integers(1, 6, (count, 4)), columns=["a", "b", "c", "flow"])
        tables[scores.to_csv(index=False)] = count
    assert [len(read(content).data) for content in tables] == list(tables.values())
