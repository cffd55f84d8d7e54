"""A small table to save in many ways."""

import numpy as np
import pandas as pd

PUMP = pd.DataFrame(
    {
        "t °C": [-3.25, 0.1, 7.5, 1e-7, 12.0, 20.75],
        "speed": [950, 1080, 1210, 1340, 1470, 1600],
        "flow": [1200.5, 1277.75, 1509.5, 1895.75, 2436.5, 1000 / 3],
    }
)
CLEAN = PUMP.to_csv(index=False, lineterminator="\n")
HEADER, *LINES = CLEAN.splitlines(keepends=True)
BODY = "".join(LINES)
SPACED = BODY.replace(",", "  ")


def assert_is_pump(table):
    assert [name.lower() for name in table.input_columns] == ["t °c", "speed"]
    np.testing.assert_array_equal(np.column_stack([table.data.inputs, table.data.target]), PUMP)


def with_notes(*notes):
    return PUMP.assign(notes=notes * (len(PUMP) // len(notes))).to_csv(index=False)
