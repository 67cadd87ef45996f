"""A log of predictions, read into a tally for each group and a list of what was left out."""

import unicodedata
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from calibrant.errors import CalibrantError
from calibrant.inputs import limits
from calibrant.inputs.conventions import conventions_shown, correct_is_count, refuse_ambiguity
from calibrant.inputs.labels import LabelJoin
from calibrant.inputs.layout import Columns, find_layout
from calibrant.inputs.problems import find_places, list_problems
from calibrant.inputs.readings import describe_reading
from calibrant.inputs.rows import Conventions, Problem, RowQuery
from calibrant.inputs.scale import UNIT, Scale
from calibrant.inputs.scan import WORST_ROWS, Kind, Scan
from calibrant.inputs.sources import open_tables
from calibrant.inputs.table import DataIssue, Table
from calibrant.inputs.tallies import tallies
from calibrant.inputs.values import UNLABELLED
from calibrant.inputs.workspace import Workspace
from calibrant.stats.coverage import Unlabelled
from calibrant.stats.parallel import load_scipy_meanwhile
from calibrant.stats.tally import Tally

# A log longer than this is scanned in parallel, after a trial of its first rows.
_LONG_LOG = 200_000
_TRIAL_ROWS = 2 * limits.GROUPS
_FOOTERS = {"total", "totals", "grand total", "sum", "average", "mean"}
_UNRATED = {Problem.NO_CONFIDENCE, Problem.NOT_A_NUMBER}

GroupId = tuple[str | None, ...]


@dataclass(frozen=True, slots=True)
class ReadOptions:
    columns: Columns = Columns()  # noqa: RUF009 - frozen
    labels: Any = None
    scale: Scale | None = None
    since: datetime | None = None
    sheet: str | None = None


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
    unusable: int
    unusable_share: float
    """Includes the log's share of lines too broken to belong to any group."""
    unrated_share: float
    """The part of that which has no confidence, and so could never be accepted."""
    has_unknown_counts: bool
    worst_rows: tuple[WrongRow, ...]


@dataclass(frozen=True)
class PredictionLog:
    files: tuple[str, ...]
    groups: tuple[LoggedGroup, ...]
    rows: int
    unusable: int
    issues: tuple[DataIssue, ...]
    reading: dict[str, str]
    weights_known: bool


def read_predictions(source: Any, options: ReadOptions, workspace: Workspace) -> PredictionLog:
    tables = open_tables(source, options.columns.wanted(), workspace, options.sheet)
    scan = _settled_scan(tables, options, workspace)
    malformed = [issue for table in tables for issue in table.malformed()]
    refuse_ambiguity(scan, options.scale)

    kinds = [kind for kind in scan.kinds if kind.problem != Problem.BEFORE_WINDOW]
    unusable = sum(kind.rows for kind in kinds if kind.problem)
    issues = list_problems(scan.query, scan.conventions, unusable, workspace) if unusable else []
    order = {table.name: index for index, table in enumerate(tables)}
    issues = sorted(malformed + issues, key=lambda issue: (order[issue.file], issue.line or 0))
    if not any(kind.outcome != UNLABELLED for kind in kinds if not kind.problem):
        raise CalibrantError(_why_nothing_is_left(scan, kinds, issues))

    return PredictionLog(
        files=tuple(table.name for table in tables if table.name),
        groups=_groups(scan, kinds, len(malformed)),
        rows=sum(kind.rows for kind in kinds) + len(malformed),
        unusable=unusable + len(malformed),
        issues=tuple(issues[: limits.LISTED_ISSUES]),
        reading=describe_reading(scan),
        weights_known=scan.query.layout.has("label_probability"),
    )


def _settled_scan(tables: list[Table], options: ReadOptions, workspace: Workspace) -> Scan:
    """Scan until the log shows nothing new about how to read it. Once is the usual case."""
    query = _row_query(tables, options, workspace)
    conventions = Conventions(scale=options.scale or UNIT)
    trial = None
    if sum(table.estimated_rows for table in tables) > _LONG_LOG and not query.labels:
        trial = Scan(query, conventions, workspace, numbered=True, first=_TRIAL_ROWS)
        shown = conventions_shown(trial, options.scale)
        if (shown.scale, shown.other_scales) != (conventions.scale, {}):
            trial = Scan(query, shown, workspace, numbered=True, first=_TRIAL_ROWS)
        conventions = shown
        load_scipy_meanwhile()

    # Without ids, only its number can name a wrong row. Numbering halves a scan's speed, and is
    # needless if the trial's worst rows, tied at a stated confidence, prove as bad as any.
    has_ids = all("id" in columns for columns in query.layout.columns)
    numbered = trial is None or not (has_ids or _all_tied(trial))
    while True:
        scan = Scan(query, conventions, workspace, numbered=numbered, trial=trial)
        if (shown := conventions_shown(scan, options.scale)) != conventions:
            conventions, trial = shown, None
        elif numbered or has_ids:
            return scan
        elif trial and _worst_confidences(trial) == _worst_confidences(scan):
            scan.worst = trial.worst
            return scan
        numbered = numbered or not has_ids
        scan.discard()


def _worst_confidences(scan: Scan) -> Counter[tuple[int, float]]:
    return Counter((row.group, row.confidence) for row in scan.worst)


def _all_tied(scan: Scan) -> bool:
    return set(_worst_confidences(scan).values()) == {WORST_ROWS}


def _row_query(tables: list[Table], options: ReadOptions, workspace: Workspace) -> RowQuery:
    named, timed = options.columns, options.since is not None
    layout = find_layout(tables, named, timed=timed, labelled=options.labels is None)
    labels = None
    if options.labels is not None:
        label_table, *others = open_tables(options.labels, named.wanted(), workspace)
        if others:
            raise CalibrantError("--labels takes one file.")
        labels = LabelJoin(label_table, named, layout, workspace)
    query = RowQuery(tables, layout, labels, options.since)
    if labels:
        labels.check(query.cells(numbered=False), tables)
    return replace(query, correct_is_count=correct_is_count(query, workspace))


def _groups(scan: Scan, kinds: list[Kind], malformed: int) -> tuple[LoggedGroup, ...]:
    ids = {kind.group: tuple(map(_folded, kind.key)) for kind in kinds}
    members: dict[GroupId, list[Kind]] = defaultdict(list)
    for kind in kinds:
        members[ids[kind.group]].append(kind)
    # Unreadable lines and a totals row name no judge. They count against every one.
    orphans = [
        kind
        for group in list(members)
        if set(group) <= {None, *_FOOTERS} and all(kind.problem for kind in members[group])
        for kind in members.pop(group)
    ]
    orphan_share = (malformed + _rows(orphans)) / (malformed + _rows(kinds))

    counted, worst = tallies(scan, ids), _worst_rows(scan, ids)
    groups = []
    for group in sorted(members, key=lambda group: [(v is None, v or "") for v in group]):
        unusable = _rows([kind for kind in members[group] if kind.problem])
        unrated = _rows([kind for kind in members[group] if kind.problem in _UNRATED])
        each = (1 - orphan_share) / _rows(members[group])
        spellings: Counter[GroupId] = Counter()
        for kind in members[group]:
            spellings[tuple(map(_tidied, kind.key))] += kind.rows
        groups.append(
            LoggedGroup(
                dict(zip(scan.query.layout.keys, spellings.most_common(1)[0][0], strict=True)),
                *counted[group],
                unusable=unusable,
                unusable_share=orphan_share + unusable * each,
                unrated_share=unrated * each,
                has_unknown_counts=any(k.problem == Problem.BAD_COUNT for k in members[group]),
                worst_rows=tuple(worst[group][:WORST_ROWS]),
            )
        )
    return tuple(groups)


def _rows(kinds: list[Kind]) -> int:
    return sum(kind.rows for kind in kinds)


def _tidied(value: str | None) -> str | None:
    return unicodedata.normalize("NFC", value or "").strip() or None


def _folded(value: str | None) -> str | None:
    tidy = _tidied(value)
    return tidy and tidy.lower()


def _worst_rows(scan: Scan, ids: dict[int, GroupId]) -> dict[GroupId, list[WrongRow]]:
    tables, found = scan.query.tables, scan.worst
    places = find_places(tables, ((source, at) for *_, source, at in found if at))
    worst = defaultdict(list)
    for group, confidence, row_id, source, position in found:
        place = places[source, position].text if position else None
        worst[ids[group]].append(WrongRow(confidence, row_id, tables[source].name, place))
    return worst


def _why_nothing_is_left(scan: Scan, kinds: list[Kind], issues: list[DataIssue]) -> str:
    query = scan.query
    name = query.tables[0].label if len(query.tables) == 1 else "The input"
    if scan.kinds and not kinds and query.since:
        return f"{name} has no rows from {query.since:%Y-%m-%d %H:%M} UTC on."
    if not issues:
        return f"{name} has no labelled rows to audit." if kinds else f"{name} has no rows."
    words = [issue.value for issue in issues if issue.column == query.layout.name_of("confidence")]
    problems = {kind.problem for kind in kinds}
    if Problem.NOT_A_NUMBER in problems and problems <= _UNRATED:
        examples = ", ".join(map(repr, list(dict.fromkeys(filter(None, words)))[:3]))
        return (
            f"'{query.layout.name_of('confidence')}' holds words, not numbers ({examples}). A word "
            "states no chance of being right, so it cannot be calibrated. Ask the model for a "
            "probability, or replace each word with the probability that you take it to mean."
        )
    first = issues[0]
    value = f" ({first.column} is {first.value!r})" if first.value else ""
    return f"{name} has no usable labelled rows. At {first.place}, {first.reason}{value}."
