"""The method built to find the true formula. docs/frontier.md describes it."""

from collections.abc import Callable

from hgsfi_dist.data.dataset import Dataset
from hgsfi_dist.errors import InputError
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
    if settings.start_formulas:  # the test is a kernel's, and these are slow to import
        from hgsfi_dist.methods.frontier.language import Language
        from hgsfi_dist.methods.frontier.starts import check_starts, read_starts

        check_starts(read_starts(settings.start_formulas, names), Language.of(names, settings))


def _check_knowledge(settings: FrontierSettings, rows: Callable[[], Dataset]) -> None:
    pass


METHOD = Method(
    "frontier",
    "2",
    FrontierSettings,
    f"{__name__}.search",
    check=_check,
    history=HISTORY,
    stopping_keys=("frontier.patience",),
    stops_when_exact=True,
    check_knowledge=_check_knowledge,
)
