"""The arguments by which a command names a stored answer."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hgsfi_dist.analysis.statistics.finding import StoredFinding


def answer_parser(command: str, description: str) -> ArgumentParser:
    parser = ArgumentParser(f"hgsfi {command}", description=description)
    parser.add_argument("folder", type=Path, metavar="FOLDER", help="of a search on your own table")
    parser.add_argument("--choose", type=int, default=0, metavar="N", help="one of the printed alternatives")
    parser.add_argument("--problem", metavar="NAME", help="the table, if the folder has several answers")
    return parser


def stored_answer(flags: Namespace) -> "StoredFinding":
    from hgsfi_dist.analysis.statistics.finding import one_finding
    from hgsfi_dist.loading import load_results

    return one_finding(load_results(flags.folder).results, flags.problem, "--problem")
