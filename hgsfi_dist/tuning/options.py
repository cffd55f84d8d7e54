"""What the user says about a tuning. Importing this is quick."""

from dataclasses import dataclass

from hgsfi_dist.batch.plan import MAX_RUNS
from hgsfi_dist.settings import Settings, setting
from hgsfi_dist.text import spelled

FINALISTS = (8, 4, 2)  # the settings that go on, round after round


@dataclass(frozen=True)
class TuneOptions(Settings):
    runs: int | None = setting(
        None, "tune.runs", "Search the swept settings adaptively, with this many runs in all", 1, MAX_RUNS
    )
    objective: str = setting(
        "auto",
        "tune.objective",
        "What makes one setting better than another",
        choices=("auto", "success", "correct", "evaluations", "error", "description_length"),
    )


@dataclass(frozen=True)
class Interval:
    """All the numbers from `low` to `high`, both included, for a tuning to search."""

    low: float
    high: float
    log: bool = False  # each decade gets as much attention
    whole: bool = False  # as it always is for a setting that counts something

    def __str__(self) -> str:
        text = f"interval({spelled(self.low)},{spelled(self.high)})"
        text = f"int({text})" if self.whole else text
        return f"tag(log,{text})" if self.log else text
