"""The method built to find the true formula. docs/frontier.md describes it."""

from collections.abc import Callable

from hgsfi_dist.data.dataset import Dataset
from hgsfi_dist.errors import InputError
from hgsfi_dist.methods.continuing import read_earlier
from hgsfi_dist.methods.frontier.settings import FrontierSettings
from hgsfi_dist.methods.history import BEST_FIT, History, HistoryColumn
from hgsfi_dist.methods.protocol import Method

MAX_INPUTS = 1000
HISTORY = History(
    (HistoryColumn("description_length", "Length (nats)", 15, ".1f"), *BEST_FIT),
    plotted="description_length",
    label="Description length",
    lower_is_better=True,
)


def _check(settings: FrontierSettings, names: tuple[str, ...]) -> None:
    if len(names) > MAX_INPUTS:
        raise InputError(f"frontier takes at most {MAX_INPUTS:,} inputs, not {len(names):,}; choose fewer")
    if "*" not in settings.primitives:
        raise InputError("frontier needs * among its primitives, because every term has a coefficient")
    read_earlier(settings.earlier, names)
    if settings.start_formulas and not settings.template:  # the test is a kernel's, and these are slow to import
        from hgsfi_dist.methods.frontier.language import Language
        from hgsfi_dist.methods.frontier.starts import check_starts, read_start

        language = Language.of(names, settings)
        check_starts([read_start(formula, names, language.functions) for formula in settings.start_formulas], language)


def _check_knowledge(settings: FrontierSettings, rows: Callable[[], Dataset]) -> None:
    data = rows()
    if (groups := data.groups) is not None and len(groups) > 1 and len(set(groups.tolist())) == len(groups):
        raise InputError(f"every row has its own {data.heading.group}, so nothing tells groups from noise")
    if any(settings.statement) or data.units:
        from hgsfi_dist.knowledge.knowledge import Knowledge, Statement

        knowledge = Knowledge.of(Statement(*settings.statement), data)
        if settings.template and settings.start_formulas:
            from hgsfi_dist.methods.frontier.starts import shaped_starts

            shaped_starts(settings.start_formulas, data.names, knowledge)


METHOD = Method(
    "frontier",
    "2",
    FrontierSettings,
    f"{__name__}.search",
    check=_check,
    history=HISTORY,
    stopping_keys=("frontier.patience",),
    stops_when_exact=True,
    earlier_key="frontier.earlier",
    check_knowledge=_check_knowledge,
)
