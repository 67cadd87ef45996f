"""A scanned log's groups: which rows belong to each, and what each one holds."""

from collections import defaultdict
from dataclasses import dataclass

from calibrant.inputs.conventions import are_decisions
from calibrant.inputs.problems import find_places
from calibrant.inputs.rows import Form, Problem
from calibrant.inputs.scale import UNIT, Scale
from calibrant.inputs.scan import Kind, Scan
from calibrant.inputs.sums import WORST_ROWS
from calibrant.inputs.tallies import tallies
from calibrant.inputs.values import UNLABELLED
from calibrant.keys import Spellings, Values, folded, judge_of
from calibrant.stats.coverage import Unlabelled
from calibrant.stats.tally import Tally

UNRATED = {Problem.NO_CONFIDENCE, Problem.NOT_A_NUMBER}
_FOOTERS = {"total", "totals", "grand total", "sum", "average", "mean"}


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


def _folded_key(kind: Kind) -> Values:
    return tuple(map(folded, kind.key))


class Grouping:
    """Keys that differ only in letter case or outer spaces are one group."""

    def __init__(self, scan: Scan) -> None:
        self._scan = scan
        self.kinds = [kind for kind in scan.kinds if kind.problem != Problem.BEFORE_WINDOW]
        # Unreadable lines and a totals row name no judge. They count against every one.
        named = {_folded_key(kind) for kind in self.kinds if not kind.problem}
        spellings, grouped, self._orphans = Spellings(), [], []
        for kind in self.kinds:
            if (key := _folded_key(kind)) in named or set(key) - {None, *_FOOTERS}:
                spellings.add(tuple(kind.key), kind.rows)
                grouped.append(kind)
            else:
                self._orphans.append(kind)
        names = scan.query.layout.keys
        self.keys = [dict(zip(names, key, strict=True)) for key in spellings.usual()]
        self.index = {kind.group: spellings.index(tuple(kind.key)) for kind in grouped}
        """For each of the scan's groups, its place in the report."""
        self._members: list[list[Kind]] = [[] for _ in self.keys]
        for kind in grouped:
            self._members[self.index[kind.group]].append(kind)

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
