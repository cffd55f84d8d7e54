"""Which settings can be ranked against each other, and on which problems."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple


class Block(NamedTuple):
    """Every one of these settings has run on every one of these problems."""

    settings: list[str]
    problems: list[str]


def main_block(problems_of: Mapping[str, Sequence[str]]) -> Block:
    """The problems on which most of the work was done, and all the settings that have them.

    A total over other problems says nothing about a setting. Yet the problems that all settings share would not do
    either: one more setting on one problem would then undo the ranking of a whole sweep.
    """
    sets = {setting: frozenset(problems) for setting, problems in problems_of.items() if problems}
    if not sets:
        return Block([], [])
    uses = Counter(sets.values())
    by_work = sorted(uses, key=lambda problems: (-uses[problems] * len(problems), -len(problems)))
    cells = sum(map(len, sets.values()))
    for problems in filter(None, [*by_work, frozenset.intersection(*uses)]):
        settings = [setting for setting, own in sets.items() if own >= problems]
        if len(settings) == len(sets) or (len(settings) > 1 and len(settings) * len(problems) > cells / 2):
            return Block(settings, [problem for problem in problems_of[settings[0]] if problem in problems])
    return Block([], [])
