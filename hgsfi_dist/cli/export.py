"""`hgsfi export FOLDER --to FORMAT`: a stored answer as source code or LaTeX, or in words again."""

from collections.abc import Callable

from hgsfi_dist.cli.stored_answer import answer_parser, stored_answer


def main(arguments: list[str]) -> int:
    parser = answer_parser("export", "Print the formula that a search found, for another program.")
    parser.add_argument("--to", required=True, choices=("python", "c", "latex", "text"))
    flags = parser.parse_args(arguments)
    from hgsfi_dist.analysis.tables.answer import equation, summary_of

    finding = stored_answer(flags).finding.choose(flags.choose)
    writers: dict[str, Callable[[], str]] = {
        "python": finding.model.to_python,
        "c": finding.model.to_c,
        "latex": lambda: equation(finding),
        "text": lambda: summary_of(finding),
    }
    print(writers[flags.to]().rstrip())
    return 0
