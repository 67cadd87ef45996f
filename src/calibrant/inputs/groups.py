"""A scanned log's groups: which rows belong to each, and what each one holds."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cached_property

from calibrant.inputs.conventions import are_decisions
from calibrant.inputs.problems import find_places
from calibrant.inputs.rows import Form, Problem
from calibrant.inputs.scale import UNIT, Scale
from calibrant.inputs.scan import Kind, Scan
from calibrant.inputs.sums import WORST_ROWS
from calibrant.inputs.tallies import tallies
from calibrant.inputs.values import UNLABELLED
from calibrant.keys import folded, judge_of, tidied
from calibrant.stats.coverage import Unlabelled
from calibrant.stats.tally import Tally

UNRATED = {Problem.NO_CONFIDENCE, Problem.NOT_A_NUMBER}
_FOOTERS = {"total", "totals", "grand total", "sum", "average", "mean"}

GroupId = tuple[str | None, ...]


@dataclass(frozen=True, slots=True)
class WrongRow:
    confidence: float
    id: str | None
    file: str | None
    place: str | None
    """None in a long log with ids, where numbering the rows would halve the speed."""


@dataclass(frozen=True)
class LoggedGroup:
    key: dict[str, str | None]
    tally: Tally
    unlabelled: Unlabelled
    unreadable: Unlabelled
    """Unusable rows that do have a confidence, which a threshold would accept."""
    unusable: int = 0
    unusable_share: float = 0.0
    """Includes every line too broken to belong to a group, as they could all be this one's."""
    unrated_share: float = 0.0
    """The part of that which has no confidence, and so could never be accepted."""
    orphans: int = 0
    """The log's lines that belong to no group, if it names its judges."""
    has_unknown_counts: bool = False
    blank_may_mean_wrong: bool = False
    """Some rows have no label, and no label of this judge says 'wrong'."""
    only_decisions: bool = False
    """Its confidences are 0 and 1 alone, and the user has not vouched for the scale."""
    worst_rows: tuple[WrongRow, ...] = ()
    scale: Scale = UNIT
    """What its plain numbers were written on."""


def rows_in(kinds: list[Kind]) -> int:
    return sum(kind.rows for kind in kinds)


class Grouping:
    """Keys that differ only in letter case or outer spaces are one group."""

    def __init__(self, scan: Scan) -> None:
        self._scan = scan
        self.kinds = [kind for kind in scan.kinds if kind.problem != Problem.BEFORE_WINDOW]
        ids = {kind.group: tuple(map(folded, kind.key)) for kind in self.kinds}
        members: dict[GroupId, list[Kind]] = defaultdict(list)
        for kind in self.kinds:
            members[ids[kind.group]].append(kind)
        # Unreadable lines and a totals row name no judge. They count against every one.
        self._orphans = [
            kind
            for group in list(members)
            if set(group) <= {None, *_FOOTERS} and all(kind.problem for kind in members[group])
            for kind in members.pop(group)
        ]
        order = sorted(members, key=lambda group: [(part is None, part or "") for part in group])
        self._members = [members[group] for group in order]
        self.index = {kind.group: at for at, kinds in enumerate(self._members) for kind in kinds}
        """For each of the scan's groups, its place in the report."""

    @cached_property
    def keys(self) -> list[dict[str, str | None]]:
        """Each in its commonest spelling."""
        keys = []
        for kinds in self._members:
            spellings: Counter[GroupId] = Counter()
            for kind in kinds:
                spellings[tuple(map(tidied, kind.key))] += kind.rows
            [(spelling, _)] = spellings.most_common(1)
            keys.append(dict(zip(self._scan.query.layout.keys, spelling, strict=True)))
        return keys

    def groups(self, malformed: int, *, scale_given: bool) -> tuple[LoggedGroup, ...]:
        orphans = malformed + rows_in(self._orphans)
        counted, worst = tallies(self._scan, self.index), self._worst_rows()
        ever_wrong = {judge_of(key) for at, key in enumerate(self.keys) if worst[at]}
        groups = []
        for at, kinds in enumerate(self._members):
            unusable = rows_in([kind for kind in kinds if kind.problem])
            unrated = rows_in([kind for kind in kinds if kind.problem in UNRATED])
            rows, usable = orphans + rows_in(kinds), [kind for kind in kinds if not kind.problem]
            has_blanks = any(kind.outcome == UNLABELLED for kind in usable)
            groups.append(
                LoggedGroup(
                    self.keys[at],
                    *counted[at],
                    unusable=unusable,
                    unusable_share=(orphans + unusable) / rows,
                    unrated_share=unrated / rows,
                    orphans=orphans if self._scan.query.layout.has_judge else 0,
                    has_unknown_counts=any(kind.problem == Problem.BAD_COUNT for kind in kinds),
                    blank_may_mean_wrong=has_blanks and judge_of(self.keys[at]) not in ever_wrong,
                    only_decisions=not scale_given and are_decisions(usable),
                    worst_rows=tuple(worst[at][:WORST_ROWS]),
                    scale=self._scale(kinds),
                )
            )
        return tuple(groups)

    def _scale(self, kinds: list[Kind]) -> Scale:
        """The widest, if there are several: taking 0.9 for 0.9% errs on the safe side."""
        conventions = self._scan.conventions
        plain = (kind for kind in kinds if not kind.problem and kind.form != Form.PERCENT_SIGN)
        scales = (conventions.other_scales.get(kind.voice, conventions.scale) for kind in plain)
        return max(scales, key=lambda scale: scale.high, default=UNIT)

    def _worst_rows(self) -> dict[int, list[WrongRow]]:
        tables, found = self._scan.query.tables, self._scan.worst
        places = find_places(tables, ((row.source, row.position) for row in found if row.position))
        worst = defaultdict(list)
        for group, confidence, row_id, source, position in found:
            place = places[source, position].text if position else None
            worst[self.index[group]].append(
                WrongRow(confidence, row_id, tables[source].name, place)
            )
        return worst
