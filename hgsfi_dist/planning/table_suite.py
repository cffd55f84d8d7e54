"""The user's own table as a suite: one problem, or one for each point of a sweep over `data.*` keys."""

import math
from collections.abc import Sequence
from functools import partial
from itertools import product
from pathlib import Path

from hgsfi_dist.data.names import RespellNames
from hgsfi_dist.data.problems import TableProblem
from hgsfi_dist.data.reading.roles import read_table
from hgsfi_dist.data.reading.settings import MAX_TABLES, TableSettings
from hgsfi_dist.data.user_table import UserTable
from hgsfi_dist.errors import InputError
from hgsfi_dist.methods.protocol import Method
from hgsfi_dist.planning.suites import Choices, Entry, Suite
from hgsfi_dist.text import spelled


def table_suite(
    sources: Choices, methods: Sequence[Method], respell_inputs: RespellNames | None
) -> tuple[Suite, dict[str, UserTable]]:
    """The suite, and each problem's table by its problem_id. Points that give the same rows are one problem."""
    if (count := math.prod(map(len, sources.values()))) > MAX_TABLES:
        raise InputError(f"the sweep over data keys makes {count:,} tables; the limit is {MAX_TABLES}")
    swept = [key for key, values in sources.items() if len(values) > 1 and key != "data.path"]
    choices = {m.name: {key: [value] for key, value in m.table_defaults.items()} for m in methods}
    entries, tables = [], dict[str, UserTable]()
    for values in product(*sources.values()):
        point = dict(zip(sources, values, strict=True))
        source = TableSettings.from_keys(point)
        table = read_table(source, partial(respell_inputs, source.inputs) if respell_inputs and source.inputs else None)
        train, held_out = table.split()
        labels = [f"{key.removeprefix('data.')}={spelled(point[key])}" for key in swept]
        problem = TableProblem(
            name=" ".join([Path(table.path).stem, *labels]),
            target_name=table.target_name,
            in_suite=False,
            merged=True,
            train=train,
            held_out=held_out,
            columns=table.input_columns,
            precision_column=table.weights_column or table.sigma_column,
            folds=table.folds,
            fold_seed=source.split_seed if table.folds else 0,
            refitted=held_out is not None and table.test_path is None,
            row_numbers=table.row_numbers[table.held_out.argsort(kind="stable")],
        )
        if tables.setdefault(problem.problem_id, table) is table:
            entries.append(Entry(problem, choices))
    return Suite(entries[0].problem.name, {}, tuple(entries)), tables
