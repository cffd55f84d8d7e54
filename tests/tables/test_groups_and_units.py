"""Groups and units, from the file to the plan and back from the batch's folder."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from hgsfi_dist import load_results, read_table
from hgsfi_dist.data.dataset import Heading
from hgsfi_dist.data.groups import numbered
from hgsfi_dist.data.unit_text import split_header
from hgsfi_dist.errors import InputError
from hgsfi_dist.planning.job import plan_job
from hgsfi_dist.store.folder import record_plan

PUMPS = pd.DataFrame({"pump": [10, 2, 2, 10, 1, 1] * 2, "speed": np.arange(1.0, 13), "flow": np.arange(12.0) ** 2})
ROWS = "1,2,3\n2,5,4\n4,7,9\n5,3,8\n"


def labels_by_row(data):
    return [data.heading.group_labels[group] for group in data.groups]


def planned(folder, content, **settings):
    (folder / "pump.csv").write_text(content)
    keys = {f"data.{key}": value for key, value in settings.items()}
    return plan_job({"data.path": str(folder / "pump.csv"), "data.target": "flow", **keys}).plan.cells[0]


@pytest.mark.parametrize("suffix", ["csv", "parquet", "xlsx"])
def test_labels_are_the_same_text_in_every_kind_of_file(read, tmp_path, suffix):
    frame, path = PUMPS.replace({"pump": {2: 2.5}}), tmp_path / f"pump.{suffix}"
    {"csv": frame.to_csv, "parquet": frame.to_parquet, "xlsx": frame.to_excel}[suffix](path, index=False)
    table = read(None, path.name, group="Pump")
    assert table.data.heading == Heading(("speed",), "flow", None, "pump", ("1", "2.5", "10"))
    assert labels_by_row(table.data)[:5] == ["10", "2.5", "2.5", "10", "1"]
    assert not table.left_out
    assert read_table(path, ["speed"], group="pump")["pump"].tolist() == labels_by_row(table.data)


def test_the_order_of_the_rows_does_not_number_the_groups():
    cells = ["S10", "S2", "4.10", "4.1", 3.0, "3", "none"]
    assert numbered(cells)[0] == numbered(cells[::-1])[0] == ("3", "4.1", "4.10", "S2", "S10", "none")


def test_a_test_file_shares_the_numbering_and_may_bring_new_labels(read, tmp_path):
    (tmp_path / "test.csv").write_text("flow,speed,pump\n1,2,10\n3,4,0\n4,7,3\n")
    train, test = read(PUMPS.to_csv(index=False), group="pump", test_path=str(tmp_path / "test.csv")).split()
    assert train.heading.group_labels == test.heading.group_labels == ("0", "1", "2", "3", "10")
    assert labels_by_row(train) == list(map(str, PUMPS["pump"]))
    assert labels_by_row(test) == ["10", "0", "3"]


@pytest.mark.parametrize("blank", ["", "NA"])
def test_a_blank_label_is_a_blank(read, blank):
    content = f"metal,speed,flow\nNa,1,2\n{blank},2,5\nK,3,4\nNa,4,9\n"
    with pytest.raises(InputError, match=r"row 3, column 'metal'.*data.drop_blanks"):
        read(content, group="metal")
    assert labels_by_row(read(content, group="metal", drop_blanks=True).data) == ["Na", "K", "Na"]


def test_the_labels_are_no_input(read):
    with pytest.raises(InputError, match="'pump' labels the groups"):
        read(PUMPS.to_csv(index=False), group="pump", inputs=("pump", "speed"))


def test_a_column_that_could_label_groups_says_so(read):
    frame = PUMPS.assign(make=list("ab") * 6, note=list("abcdefghijkl")).rename(columns={"pump": "Subject ID"})
    reasons = dict(read(frame.to_csv(index=False)).left_out)
    assert "'data.group=Subject ID' would find one formula for its 3 groups" in reasons["Subject ID"]
    assert "data.group=make would" in reasons["make"]
    assert "data.group" not in reasons["note"]


@pytest.mark.parametrize(
    ("header", "parts"),
    [
        ("speed (m/s)", ("speed", "m/s")),
        ("speed[m/s]", ("speed", "m/s")),
        ("k (dry) (W/(m K))", ("k (dry)", "W/(m K)")),
        ("ratio [-]", ("ratio", "1")),
        ("speed / mm", ("speed / mm", None)),
        ("(m)", ("(m)", None)),
    ],
)
def test_a_header_splits_at_its_last_brackets(header, parts):
    assert split_header(header) == parts


@pytest.mark.parametrize("target", ["flow", "flow (L/s)"])
def test_units_in_headers_leave_the_names(read, target):
    table = read("speed [m/s],n,flow (L/s)\n" + ROWS, target=target, units="header")
    assert (table.data.names, table.target_name, table.data.units) == (("speed", "n"), "flow", ("m/s", None))
    assert table.data.heading == Heading(("speed [m/s]", "n"), "flow (L/s)", "L/s")


@pytest.mark.parametrize("units", ["(m/s),-,L/s", "m/s,1,L/s"])
def test_a_row_of_units_is_read_on_request(read, tmp_path, units):
    content = f"speed,n,flow\n{units}\n{ROWS}"
    with pytest.raises(InputError, match=r"data\.units=row"):
        read(content)
    table = read(content, units="row")
    assert (table.data.units, table.data.heading.target_unit) == (("m/s", "1"), "L/s")
    assert table.row_numbers.tolist() == [3, 4, 5, 6]
    assert read_table(tmp_path / "pump.csv", units="row").attrs["units"] == {"speed": "m/s", "n": "1", "flow": "L/s"}


@pytest.mark.parametrize("units", ["row", "header"])
def test_units_that_are_not_there_are_refused(read, units):
    with pytest.raises(InputError, match=f"data.units={units}"):
        read("speed,n,flow\n" + ROWS, units=units)


def test_a_test_file_must_have_the_same_units(read, tmp_path):
    (tmp_path / "test.csv").write_text("speed,n,flow\nkm/h,,L/s\n" + ROWS)
    with pytest.raises(InputError, match="the unit of 'speed' is 'km/h', and 'm/s'"):
        read("speed,n,flow\nm/s,,L/s\n" + ROWS, units="row", test_path=str(tmp_path / "test.csv"))


def test_groups_labels_and_units_make_another_run(tmp_path):
    plain = PUMPS.to_csv(index=False)
    header, body = plain.split("\n", 1)
    cells = [
        planned(tmp_path, plain, inputs=["speed"]),
        planned(tmp_path, plain, group="pump"),
        planned(tmp_path, PUMPS.replace({"pump": {10: 11}}).to_csv(index=False), group="pump"),
        planned(tmp_path, PUMPS.assign(pump=sorted(PUMPS["pump"])).to_csv(index=False), group="pump"),
        planned(tmp_path, f"{header}\n,m/s,m/s\n{body}", inputs=["speed"], units="row"),
        planned(tmp_path, f"{header}\n,m/s,km/h\n{body}", inputs=["speed"], units="row"),
    ]
    assert len({cell.run_id(0) for cell in cells}) == len(cells)


def test_groups_and_units_come_back_from_a_folder_that_an_earlier_release_began(tmp_path):
    out = shutil.copytree(Path(__file__).parents[1] / "store/format_1_table/batch", tmp_path / "out")
    content = PUMPS.rename(columns={"speed": "speed (m/s)"}).to_csv(index=False)
    cell = planned(tmp_path, content, group="pump", units="header")
    record_plan(out, [], {}, [cell.recipe()], [cell.problem], print)
    old, *_, new = (stored.problem for stored in load_results(out).cells)
    assert (old.train.groups, old.train.heading.target) == (None, old.target_name)
    assert (new.problem_id, new.train.heading) == (cell.problem.problem_id, cell.problem.train.heading)
    assert (new.train.units, labels_by_row(new.train)) == (("m/s",), list(map(str, PUMPS["pump"])))
    assert all("group" in pd.read_parquet(path) for path in (out / "data").iterdir())
