"""A table is read from whatever holds it, or refused with the true cause."""

import os
import uuid
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from hgsfi_dist.data.reading import files
from hgsfi_dist.errors import InputError
from tests.tables.pump import CLEAN, PUMP, assert_is_pump


@pytest.mark.parametrize("suffix", ["gz", "bz2", "xz"])
def test_compressed_text_is_read_unless_it_is_cut_short(read, tmp_path, suffix):
    PUMP.to_csv(path := tmp_path / f"pump.csv.{suffix}", index=False)
    assert_is_pump(read(None, path.name))
    with pytest.raises(InputError, match="cannot be read"):
        read(path.read_bytes()[:-20], path.name)


def test_zstandard_is_read_and_unpacking_has_a_limit(read, monkeypatch):
    assert_is_pump(read(pa.compress(CLEAN.encode(), "zstd", asbytes=True), "pump.csv.zst"))
    monkeypatch.setattr(files, "MAX_TEXT_MB", 1e-4)
    with pytest.raises(InputError, match="more than the limit"):
        read(None, "pump.csv.zst")


@pytest.mark.parametrize("content", [CLEAN.encode(), PUMP.to_parquet()], ids=["text", "Parquet"])
def test_a_pipe_is_read(read, tmp_path, content):
    os.mkfifo(tmp_path / "pipe")
    with ThreadPoolExecutor() as writer:
        writer.submit((tmp_path / "pipe").write_bytes, content)
        assert_is_pump(read(None, "pipe"))


def test_the_content_decides_and_not_the_name(read, tmp_path):
    PUMP.to_excel(tmp_path / "book.xlsx", index=False)
    workbook = (tmp_path / "book.xlsx").read_bytes()
    for content, name in ((CLEAN, "pump.xls"), (workbook, "pump.csv"), (PUMP.to_parquet(), "pump")):
        assert read(content, name).data.target == pytest.approx(PUMP["flow"])
    for damaged in (workbook[:-200], PUMP.to_parquet()[:-200]):
        with pytest.raises(InputError, match="cannot be read"):
            read(damaged)


def test_what_is_no_table_is_called_what_it_is(read, tmp_path):
    PUMP.to_csv(tmp_path / "pump.zip")
    PUMP.to_csv(tmp_path / "pump.tar.gz")
    PUMP.to_html(tmp_path / "pump.xls")
    for name, cause in {"pump.zip": "archive", "pump.tar.gz": "archive", "pump.xls": "HTML", ".": "a folder"}.items():
        with pytest.raises(InputError, match=cause):
            read(None, name)


def test_a_folder_of_parquet_parts_is_one_table(read, tmp_path):
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts/_SUCCESS").touch()
    PUMP[:4].to_parquet(tmp_path / "parts/part-0.parquet")
    PUMP[4:].to_parquet(tmp_path / "parts/part-1.parquet")
    assert_is_pump(read(None, "parts"))
    PUMP.assign(year=[2020] * 3 + [2021] * 3).to_parquet(tmp_path / "by year", partition_cols=["year"])
    assert read(None, "by year", inputs=["year"]).data.inputs[:, 0].tolist() == [2020] * 3 + [2021] * 3


@pytest.mark.parametrize("years", [range(2019, 2025), [2001, 2003, 2004, 2010, 2011, 2020]])
def test_a_named_index_is_a_column(read, years):
    content = PUMP.set_axis(pd.Index(years, name="year")).to_parquet()
    assert read(content, inputs=["year"]).data.inputs[:, 0].tolist() == list(years)
    assert read(content, inputs=["year"], first_row=3).data.inputs[:, 0].tolist() == list(years)[2:]


def test_types_that_are_no_quantities_are_left_out(read, tmp_path):
    frame = PUMP.assign(
        month=pd.period_range("2020-02", periods=6, freq="M"),
        quarter=pd.period_range("2020", periods=6, freq="Q"),
        band=pd.interval_range(0, 6),
        bin=pd.cut(PUMP["speed"], 2).astype(str),
    )
    keys = pa.array([uuid.UUID(int=number).bytes for number in range(6)], pa.uuid())
    pq.write_table(pa.Table.from_pandas(frame).append_column("key", keys), tmp_path / "pump.parquet")
    assert_is_pump(table := read(None, "pump.parquet"))
    assert "'2020-02'" in dict(table.left_out)["month"]
    with pytest.raises(InputError, match="'month': '2020-02' is not a finite number"):
        read(None, "pump.parquet", inputs=["month"])
