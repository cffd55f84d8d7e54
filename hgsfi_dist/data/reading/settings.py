"""The `data.*` keys: which file holds the user's table, and how to read it."""

from dataclasses import dataclass

from hgsfi_dist.errors import InputError
from hgsfi_dist.settings import Settings, setting

SEPARATORS = {"tab": "\t", "semicolon": ";", "comma": ",", "pipe": "|", "space": " "}
DECIMAL_MARKS = {"point": ".", "comma": ","}
MAX_TABLES = 100  # in one sweep


@dataclass(frozen=True)
class TableSettings(Settings):
    path: str | None = setting(None, "data.path", "Your table: CSV, TSV, spaced text, a workbook or Parquet")
    target: str | None = setting(None, "data.target", "The column to predict")
    inputs: tuple[str, ...] | None = setting(
        None, "data.inputs", "The columns to predict it from; by default the other numeric ones"
    )
    weights: str | None = setting(None, "data.weights", "A column of positive row weights")
    sigma: str | None = setting(None, "data.sigma", "A column of the target's known standard deviations")
    held_out: float = setting(0.2, "data.held_out", "Share of the rows kept back to test the formula", 0, 0.5)
    split_seed: int = setting(0, "data.split_seed", "Seed for the choice of held-out rows", 0, 1e18)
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
        if self.comment is not None and not self.comment.strip():
            raise InputError("data.comment must be a mark such as #, or none")

    @property
    def comment_marks(self) -> tuple[str, ...]:
        """Those that may start a comment."""
        if self.comment is None:
            return ("#", "%", "//")
        return () if self.comment == "none" else (self.comment.strip(),)
