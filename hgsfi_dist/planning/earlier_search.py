"""`continue_from`: the search in a folder that a new one goes on from, and the keys that it hands on."""

import json
from collections.abc import Sequence
from typing import Any

from hgsfi_dist.analysis.statistics.finding import findings_in, one_finding
from hgsfi_dist.analysis.statistics.labels import setting_of
from hgsfi_dist.analysis.statistics.results import Row
from hgsfi_dist.data.identity import identity
from hgsfi_dist.data.problems import TableProblem
from hgsfi_dist.data.reading.settings import SPLIT_KEYS, TEST_KEYS
from hgsfi_dist.data.user_table import UserTable
from hgsfi_dist.errors import InputError
from hgsfi_dist.loading import load_results
from hgsfi_dist.methods.continuing import as_earlier
from hgsfi_dist.methods.protocol import INTERRUPTED, Method
from hgsfi_dist.methods.registry import DEFAULT_METHOD
from hgsfi_dist.planning.options import COMMON, BatchOptions, Choices, as_path
from hgsfi_dist.planning.seen_rows import tested_on_unseen_rows
from hgsfi_dist.store.schema import FRONTS, OK

# A key that is given now takes the place of the earlier ones that it would clash with.
_RIVAL_KEYS = ({*TEST_KEYS, "data.split"}, {"data.weights", "data.sigma"})


class EarlierSearch:
    def __init__(self, options: BatchOptions, wanted: Choices) -> None:
        if options.suite or any(repeats != 1 for repeats in wanted.get("data.repeats", ())):
            raise InputError("continue_from goes on with a search on data.path; it takes no suite and no data.repeats")
        self._wanted, self._batch = wanted, load_results(as_path(options.continue_from or ""))
        if len(findings_in(self._batch.results)) > 1:
            raise InputError(
                f"continue_from needs one answer, and {self._batch.path} has one for each of several tables"
            )
        configs = [command.config for command in self._batch.commands]
        self._config = ([config for config in configs if "answered_by" in config] or configs)[-1]
        in_place = options.out is not None and as_path(options.out).resolve() == self._batch.path.resolve()
        self._request = identity(repr(sorted(wanted.items())))
        self._run = self._unfinished_start(in_place) or one_finding(self._batch.results, None, "").run
        self._cell = self._batch.cell(self._run.cell_id)

    @property
    def record(self) -> dict[str, str]:
        """For the new command's configuration."""
        return {"run_id": self._run.run_id, "request": self._request}

    def source_keys(self) -> Choices:
        """The method, and the `data.*` keys that still apply."""
        wanted, stored = self._wanted, self._config["data"]
        replaced = set().union(*(rivals for rivals in _RIVAL_KEYS if rivals & wanted.keys()))
        if wanted.get("data.path", stored["data.path"]) != stored["data.path"]:
            replaced.add("data.last_row")  # it would cut off the rows that were added
        return {"method": [self._cell.method]} | {key: stored[key] for key in stored.keys() - replaced}

    def method_keys(self, methods: Sequence[Method]) -> Choices:
        """The formulas to go on from, and the settings that the user gave to the search that found them."""
        keys: Choices = {}
        for method in methods:
            if method.earlier_key is None:
                raise InputError(f"{method.name} cannot go on from an earlier search; use method={DEFAULT_METHOD}")
            if method.earlier_key in self._wanted:
                raise InputError(f"give {method.earlier_key} or continue_from, not both")
            for key in (self._config["given"].keys() - COMMON.keys()) & method.settings.specs().keys():
                stated = self._config["given"][key]
                keys[key] = stated if len(stated) == 1 else [setting_of(self._cell, key)]
            keys[method.earlier_key] = [as_earlier(self._formulas())]
        return keys

    def fairly_tested(self, table: UserTable) -> UserTable:
        assert isinstance(self._cell.problem, TableProblem)
        # An ordered split moves on to the new last rows.
        anew = self._wanted.keys() & set(SPLIT_KEYS) or self._config["data"].get("data.split") == ["ordered"]
        return tested_on_unseen_rows(table, self._cell.problem, same_split=not anew)

    def _formulas(self) -> list[dict[str, Any]]:
        alternatives = json.loads(self._run.alternatives) if isinstance(self._run.alternatives, str) else []
        return [*alternatives, *self._batch.read(FRONTS, [self._run.run_id]).to_dict("records")]

    def _unfinished_start(self, in_place: bool) -> Row | None:
        """The run that the folder's last command went on from, if this command resumes it or it left no formula."""
        if (last := self._config.get("continued")) is None:
            return None
        runs = self._batch.runs
        planned = self._config["answered_by"]
        own = runs[(runs["run"] < runs["cell_id"].map(planned).astype(float)) & (runs["status"] == OK)]
        complete = (own["stop_reason"] != INTERRUPTED).sum() == sum(planned.values())
        if own.empty or (in_place and last["request"] == self._request and not complete):
            return next(runs[runs["run_id"] == last["run_id"]].itertuples(), None)
        return None
