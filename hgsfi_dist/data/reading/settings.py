"""The `data.*` keys: which file holds the user's table, and how to read it."""

from dataclasses import dataclass

from hgsfi_dist.errors import InputError
from hgsfi_dist.settings import Settings, setting

SEPARATORS = {"tab": "\t", "semicolon": ";", "comma": ",", "pipe": "|", "space": " "}
DECIMAL_MARKS = {"point": ".", "comma": ","}
MAX_TABLES = 100  # in one sweep
MAX_REPEATS = 1024
TEST_KEYS = ("data.test_path", "data.split_column", "data.held_out", "data.folds")  # each is a way to test a formula
SPLIT_KEYS = (*TEST_KEYS, "data.split", "data.split_seed", "data.repeats")


@dataclass(frozen=True)
class TableSettings(Settings):
    path: str | None = setting(None, "data.path", "Your table: CSV, TSV, spaced text, a workbook or Parquet")
    target: str | None = setting(None, "data.target", "The column to predict")
    inputs: tuple[str, ...] | None = setting(
        None, "data.inputs", "The columns to predict it from; by default the other numeric ones"
    )
    weights: str | None = setting(None, "data.weights", "A column of positive row weights")
    sigma: str | None = setting(None, "data.sigma", "A column of the target's known standard deviations")
    group: str | None = setting(None, "data.group", "A column of labels, by which constants may differ")
    units: str | None = setting(
        None,
        "data.units",
        "Where the table states its units: as in speed (m/s), or in a row",
        choices=("header", "row"),
    )
    test_path: str | None = setting(None, "data.test_path", "A second table, used only to test the formula")
    split_column: str | None = setting(
        None, "data.split_column", "A column that says train or test; a suite's tables use one named split"
    )
    held_out: float | None = setting(
        None, "data.held_out", "Share of the rows kept from the search; by default 0.2 of over 500 rows", 0, 0.5
    )
    folds: int | None = setting(
        None, "data.folds", "Folds to cross-validate the search with; by default 5 for up to 500 rows", 2, 100
    )
    split: str = setting(
        "random", "data.split", "Which rows are held out; ordered takes the last", choices=("random", "ordered")
    )
    split_seed: int = setting(0, "data.split_seed", "Seed for the choice of held-out rows and folds", 0, 1e18)
    repeats: int = setting(
        1, "data.repeats", "Splits of each table, the same for all methods; a study, with no answer", 1, MAX_REPEATS
    )
    drop_blanks: bool = setting(False, "data.drop_blanks", "Drop rows with a blank in a used column")
    sheet: str | None = setting(None, "data.sheet", "The workbook's sheet, if several hold data")
    header_row: int | None = setting(
        None, "data.header_row", "The row of column names, from 1; 0 names the columns A, B, ...", 0, 1000
    )
    first_row: int | None = setting(None, "data.first_row", "The first row to read, as numbered in the file", 1)
    last_row: int | None = setting(None, "data.last_row", "The last row to read, as numbered in the file", 1)
    comment: str | None = setting(
        None, "data.comment", "What starts a row to skip; by default # or % or //, and none skips no row"
    )
    hidden_rows: str | None = setting(
        None, "data.hidden_rows", "What to do with the rows that a workbook hides", choices=("skip", "use")
    )
    keep_summaries: bool = setting(False, "data.keep_summaries", "Read rows that look like a total or a mean as data")
    separator: str | None = setting(
        None, "data.separator", "What separates the cells of a text file", choices=tuple(SEPARATORS)
    )
    decimal: str | None = setting(
        None, "data.decimal", "The decimal mark; the other then groups thousands", choices=tuple(DECIMAL_MARKS)
    )
    encoding: str | None = setting(None, "data.encoding", "A text file's encoding, such as cp1251")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.weights is not None and self.sigma is not None:
            raise InputError("give data.sigma or data.weights, not both: the weights are 1/σ²")
        ways = [key for key in TEST_KEYS if self.value_of(key)]
        ways += ["data.split=ordered"] * (self.split == "ordered" and not self.held_out)
        if len(ways) > 1:
            raise InputError(f"give {ways[0]} or {ways[1]}, not both: each is a way to test the formula")
        if self.comment is not None and not self.comment.strip():
            raise InputError("data.comment must be a mark such as #, or none")

    @property
    def comment_marks(self) -> tuple[str, ...]:
        """Those that may start a comment."""
        if self.comment is None:
            return ("#", "%", "//")
        return () if self.comment == "none" else (self.comment.strip(),)
