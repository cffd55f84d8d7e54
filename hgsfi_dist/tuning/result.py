"""What a tuning found: in words, and as tuning.json in its folder."""

import json
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hgsfi_dist.shell import shell_line
from hgsfi_dist.store.files import replacing
from hgsfi_dist.store.folder import disk_errors_explained
from hgsfi_dist.store.tuning_file import TUNING_FILE
from hgsfi_dist.text import counted, spelled
from hgsfi_dist.tuning.objectives import Gain
from hgsfi_dist.tuning.race import Candidate

_VERDICTS = {
    "better": "It beats the defaults beyond sampling error.",
    "worse": "The defaults beat it beyond sampling error; keep them.",
    "unresolved": "Whether it beats the defaults is not resolved.",
}


@dataclass(frozen=True, eq=False)
class Tuned:
    objective: str
    winner: Candidate
    candidates: Sequence[Candidate]
    search_runs: int
    gain: Gain
    success: Gain | None  # where there is a criterion, and another objective
    held_out: Gain | None  # where the objective looks only at the training rows
    seedless: bool  # a baseline gave the same model again, and those pairs count once
    saw_test_rows: bool  # the search used measured rows that the confirmation holds out
    timed_out: int  # runs of the search that the clock ended
    winner_cells: list[str]  # of the confirmation
    default_cells: list[str]

    def conclusion(self) -> Iterator[str]:
        """The winner's figures in the search are left out, since it was chosen for them."""
        tried = f"{counted(len(self.candidates), 'setting')} in {counted(self.search_runs, 'run')}"
        yield f"Tuned for {self.gain.measure}, over {tried}. The winner:"
        yield "  " + shell_line(f"{key}={spelled(value)}" for key, value in self.winner.point.items())
        if self.timed_out:
            ended = f"The time limit ended {counted(self.timed_out, 'run')}"
            yield f"{ended}, so the same seed may find another winner; with budget.evaluations it would not."
        if self.winner_cells == self.default_cells:
            yield "These are the defaults, so there is no gain."
            return
        yield f"Against the defaults, on {counted(self.gain.pairs, 'pair')} of runs with fresh seeds:"
        yield from (f"  {gain}" for gain in (self.gain, self.success, self.held_out) if gain)
        yield _VERDICTS[self.gain.verdict]
        if self.seedless:
            yield "The seed does not change this method's model, so each split counts once; data.repeats gives more."
        if self.saw_test_rows:
            yield "The search saw rows that these runs hold out, so the error on them may flatter the winner."

    def write(self, folder: Path, command: Sequence[str]) -> None:
        ranked = sorted(self.candidates, key=lambda one: (one is not self.winner, -one.rounds, one.figure))
        record = {
            "conclusion": list(self.conclusion()),
            "command": command,
            "objective": self.objective,
            "winner": self.winner.point,
            "gain": _record(self.gain),
            "success": self.success and _record(self.success),
            "held_out": self.held_out and _record(self.held_out),
            "confirmation": {"winner": self.winner_cells, "defaults": self.default_cells},
            "candidates": [
                {**one.point, "runs": int(one.runs.sum()), "rounds": one.rounds, "score": round(one.figure, 6)}
                for one in ranked
            ],
        }
        with disk_errors_explained(folder), replacing(folder, TUNING_FILE) as file:
            file.write(json.dumps(record, indent=1).encode())


def _record(gain: Gain) -> dict[str, Any]:
    """JSON has no infinity."""
    figures = gain._asdict() | {"verdict": gain.verdict}
    return {key: None if isinstance(x, float) and not math.isfinite(x) else x for key, x in figures.items()}
