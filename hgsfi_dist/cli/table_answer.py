"""The answer to a search on the user's own table, as the command prints it."""

from pathlib import Path

from hgsfi_dist.analysis.statistics.finding import StoredFinding
from hgsfi_dist.analysis.tables.answer import summary_of
from hgsfi_dist.analysis.tables.terminal import print_tables
from hgsfi_dist.cli.table_text import columns_table, omission_lines, say, spreadsheet_lines
from hgsfi_dist.data.user_table import UserTable
from hgsfi_dist.methods.protocol import INTERRUPTED


def show_answer(stored: StoredFinding | None, table: UserTable, source: str, predictions: Path) -> None:
    if stored is None:
        say(["", f"No run gave a formula for {source}."])
        return
    run, tree = stored.run, stored.finding.model.tree
    among = f", the best of {stored.among:,} runs on the training rows" if stored.among > 1 else ""
    which = "best formula so far" if run.stop_reason == INTERRUPTED else "formula"
    say(["", f"The {which} for {table.target_column} in {source} (method {run.method}{among}):", ""])
    print(summary_of(stored.finding), end="\n\n")
    if not len(stored.finding.model.varying):
        say(spreadsheet_lines(tree, table))
    print_tables([columns_table(table, tree, stored.refitted)])
    say([*omission_lines(table), "", f"Predictions: {predictions}"])
