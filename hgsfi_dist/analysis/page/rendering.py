"""report.html: one file with no script, that loads nothing."""

import shlex
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from latex2mathml.converter import convert
from markupsafe import Markup

from hgsfi_dist.analysis.figures.answer import answer_figures
from hgsfi_dist.analysis.figures.figure import Figure, FigureError
from hgsfi_dist.analysis.figures.one_run import column_names
from hgsfi_dist.analysis.numbers import number
from hgsfi_dist.analysis.page.sections import Sections, parse_found
from hgsfi_dist.analysis.statistics.results import Results
from hgsfi_dist.analysis.tables.answer import equation, noise_sentences
from hgsfi_dist.analysis.tables.rate_cells import count_notes
from hgsfi_dist.analysis.tables.table import MAX_SHOWN_ROWS, groups_of
from hgsfi_dist.analysis.whole_files import write_whole
from hgsfi_dist.data.problems import Problem
from hgsfi_dist.expression.export import to_latex
from hgsfi_dist.fitting.model import Model
from hgsfi_dist.store.tuning_file import read_tuning
from hgsfi_dist.text import counted, printable

# Bytes after which the page adds no more figures, and no more problems. They keep it under 10 MB.
FIGURE_BYTES, PROBLEM_BYTES = 7_000_000, 7_800_000
# A longer formula is easier to read as text.
_MAX_TYPESET_NODES = 70


def write_report(results: Results, path: Path) -> None:
    write_page(Sections(results), path)


def write_page(sections: Sections, path: Path) -> None:
    write_whole(path, _Page(sections).render().encode(errors="replace"))


def is_report(path: Path) -> bool:
    """Whether the file is such a page, and so can be made again."""
    with path.open("rb") as file:
        return b'<meta name="generator" content="hgsfi-dist">' in file.read(200)


class _Page:
    def __init__(self, sections: Sections) -> None:
        self.sections, self.results = sections, sections.results
        self.bytes_used = 0
        self.figures_left_out = False
        self.templates = Environment(
            loader=PackageLoader(__package__),
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        self.templates.filters |= {"number": number, "printable": printable, "shell": shlex.join}
        self.templates.filters["folder_name"] = lambda path: path.resolve().name
        self.templates.tests["known"] = pd.notna
        self.templates.globals |= {
            "typeset": self._typeset,
            "typeset_model": _typeset_model,
            "mathml": _mathml,
            "groups_of": groups_of,
            "counted": counted,
            "most": MAX_SHOWN_ROWS,
        }

    def render(self) -> str:
        answers = list(self._answers())
        overview = list(self._drawn(self.sections.overview_figures()))
        problems = list(self._problems())
        tunings = filter(None, (read_tuning(batch.path, batch.manifest) for batch in self.results.batches))
        return self.templates.get_template("report.html").render(
            results=self.results,
            counts=count_notes(self.results.rows),
            tables=list(self.sections.result_tables()),
            tunings=[record["conclusion"] for record in tunings],
            answers=answers,
            overview=overview,
            sections=self.sections,
            problems=problems,
            figures_left_out=self.figures_left_out,
        )

    def _answers(self) -> Iterator[tuple[str, Markup]]:
        for stored in self.sections.answers:
            finding = stored.finding
            section = self.templates.get_template("answer.html").render(
                stored=stored,
                noise=list(noise_sentences(finding)),
                latex=equation(finding),
                aliases=_aliases(stored.problem),
                unused=[label for at, label in enumerate(finding.labels) if at not in finding.model.used],
                figures=list(self._drawn(answer_figures(stored))),
                tables=list(self.sections.answer_tables(stored)),
            )
            yield stored.title, Markup(section)

    def _problems(self) -> Iterator[tuple[str, Markup]]:
        for problem_id, problem in self.results.problems.items():
            if self.bytes_used > PROBLEM_BYTES:
                return
            title, before = self.results.titles[problem_id], self.bytes_used
            section = self.templates.get_template("problem.html").render(
                problem=problem,
                aliases=_aliases(problem),
                bests=self.sections.bests[problem_id],
                finished=any(row.finished for row in self.results.by_problem[problem_id]),
                front=self.sections.front(problem_id),
                figures=list(self._drawn(self.sections.problem_figures(problem_id))),
                comparisons=self.sections.comparisons_by_problem[title] if len(self.results.problems) > 1 else [],
            )
            self.bytes_used = before + len(section.encode())
            yield title, Markup(section)

    def _drawn(self, figures: Iterable[Figure]) -> Iterator[tuple[str, Markup]]:
        for figure in figures:
            try:
                svg = "" if self.figures_left_out else figure.to_svg()
            except FigureError as error:
                warnings.warn(str(error), stacklevel=1)
                svg = '<p class="note">This figure could not be drawn.</p>'
            self.figures_left_out |= self.bytes_used + len(svg) > FIGURE_BYTES
            if self.figures_left_out:
                return
            self.bytes_used += len(svg)
            yield figure.title, Markup(svg)

    def _typeset(self, formula: str, problem: Problem, found: bool) -> Markup:
        """A true or published formula keeps its constants as they were written."""
        tree, _ = parse_found(formula, problem.names)
        if len(tree) > _MAX_TYPESET_NODES:
            return Markup("<code>%s</code>") % formula
        return _mathml(self.sections.latex(formula, problem.problem_id) if found else to_latex(tree, problem.names, {}))


def _aliases(problem: Problem) -> list[tuple[str, str]]:
    return [pair for pair in zip(problem.names, column_names(problem), strict=True) if pair[0] != pair[1]]


def _typeset_model(model: Model) -> Markup:
    return Markup("<code>%s</code>") % model.display if len(model.tree) > _MAX_TYPESET_NODES else _mathml(model.latex())


def _mathml(latex: str) -> Markup:
    """Browsers lay it out by themselves."""
    # Aliases hold only letters, digits and underscores, so no name can reach the converter as markup.
    mathml = convert(rf"\displaystyle {latex}")
    # A minus after an opening bracket is a sign, and takes no space.
    return Markup(mathml.replace("&#x00028;</mo><mo>&#x02212;", '&#x00028;</mo><mo form="prefix">&#x02212;'))
