"""`read_table` gives Python what the command reads."""

import numpy as np
import pandas as pd
import pytest

from hgsfi_dist import InputError, read_table
from tests.tables.pump import CLEAN, PUMP

SITES = PUMP.astype(float).assign(site=["007", "Bern", None, "Köln", "Bern", "Genf"], Subject=[1.0, 1, 1, 2, 2, 2])
SAVE = {
    "csv": lambda path: path.write_text("Pump test\n\n" + SITES.to_csv(sep=";", decimal=","), encoding="cp1252"),
    "xlsx": lambda path: SITES.to_excel(path, startrow=2, startcol=1),
    "parquet": lambda path: SITES.set_axis(list(range(6))).to_parquet(path),
}


@pytest.mark.parametrize("suffix", SAVE)
def test_numbers_are_floats_and_text_stays_text(tmp_path, suffix):
    SAVE[suffix](path := tmp_path / f"pump.{suffix}")
    pd.testing.assert_frame_equal(read_table(path), SITES)
    pd.testing.assert_frame_equal(read_table(path, ["FLOW", "site"]), SITES[["flow", "site"]])


def test_parquet_keeps_its_own_types(tmp_path):
    frame = PUMP.astype(float).assign(day=pd.date_range("2024-01-01", periods=6), valid=True)
    frame.to_parquet(tmp_path / "pump.parquet")
    pd.testing.assert_frame_equal(read_table(tmp_path / "pump.parquet"), frame)


def test_a_column_that_lost_its_name_is_not_dropped_in_silence(tmp_path):
    (tmp_path / "pump.csv").write_text(CLEAN.replace("speed", ""), encoding="utf-8")
    with pytest.warns(UserWarning, match="Left out: column B"):
        assert list(read_table(tmp_path / "pump.csv")) == ["t °C", "flow"]


def test_blanks_are_kept_unless_dropped_and_skipped_rows_are_told(tmp_path):
    (path := tmp_path / "pump.csv").write_text(CLEAN + "1,n/a,3\n# the end\n", encoding="utf-8")
    with pytest.warns(UserWarning, match="Skipped 1 comment row: 9"):
        np.testing.assert_array_equal(read_table(path).iloc[-1], [1, np.nan, 3])
    with pytest.warns(UserWarning, match="Dropped 1 row with blanks: 8"):
        pd.testing.assert_frame_equal(read_table(path, drop_blanks=True, last_row=8), PUMP.astype(float))


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (CLEAN + "Total,7650,8653.33\n", {}, "row 8 .* set last_row=7"),
        (CLEAN.replace("1210", "12 kg"), {}, "row 4, column 'speed'.* with columns"),
        (CLEAN, {"columns": ["flows"]}, "did you mean 'flow'"),
        (CLEAN, {"shet": 1}, "no option 'shet'.*sheet"),
        (CLEAN, {"decimal": ","}, ": decimal must be one of point comma"),
    ],
)
def test_a_refusal_names_pythons_own_options(tmp_path, content, options, message):
    (tmp_path / "pump.csv").write_text(content, encoding="utf-8")
    with pytest.raises(InputError, match=message):
        read_table(tmp_path / "pump.csv", **options)
