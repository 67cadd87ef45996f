"""Gathering what one run asks of people about one judge."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeVar

from calibrant.inputs.picking import PickedRow
from calibrant.keys import VERSIONS, ItemKind, Key, folded, judge_key, judge_of
from calibrant.reports.verdict import WORST_FIRST, Verdict
from calibrant.reports.wording import group_name
from calibrant.stats.sample_sizes import reviews_to_detect
from calibrant.store.review_records import (
    Ask,
    Docket,
    Item,
    Priority,
    Standing,
    Terms,
    hash_of,
    item_id,
)

if TYPE_CHECKING:
    from calibrant.confidence.comparison import Comparison
    from calibrant.confidence.findings import GroupAudit
    from calibrant.scoring.inflation_findings import GroupInflation
    from calibrant.scoring.score_comparison import ScoreComparison

FAULT_RATE = 0.05

Group = TypeVar("Group", bound="GroupAudit | GroupInflation")

Version = tuple[str | None, ...]
"""A judge's name, and the versions of its model and its prompt."""


def sample_size(power: float) -> int:
    return reviews_to_detect(FAULT_RATE, power)


def version_of(key: Key) -> Version:
    return judge_of(key), *map(key.get, VERSIONS)


def version_hash(versions: Iterable[Version]) -> str:
    return hash_of(*sorted({tuple(folded(part) or "" for part in each) for each in versions}))


@dataclass
class Asking:
    judge: str
    items: dict[str, Item] = field(default_factory=dict)

    def ask(
        self,
        kind: ItemKind,
        judge_hash: str,
        data_hash: str,
        *,
        subject: str,
        why: str,
        priority: Priority,
        **more: Any,
    ) -> str:
        """The item's id."""
        id = item_id(kind, judge_hash, data_hash)
        self.items.setdefault(
            id, Item(id, kind, self.judge, judge_hash, data_hash, subject, why, priority, **more)
        )
        return id

    def ask_row(
        self,
        kind: ItemKind,
        version: Version,
        row: PickedRow,
        *,
        why: str,
        priority: Priority = Priority.OPTIONAL,
        chance: float = 1.0,
        is_blind: bool = False,
        scale: str | None = None,
        **figures: Any,
    ) -> str:
        """A label on a row holds wherever that row turns up again with that judge."""
        cells = row.cells
        data_hash = hash_of(
            *map(cells.get, ("id", "input", "output", "reference", "answer", "link"))
        )
        if not {"input", "output"} & cells.keys():  # logs may use their ids again
            data_hash = hash_of(data_hash, row.value)
        judge = judge_key(*version)
        return self.ask(
            kind,
            version_hash([version]),
            data_hash,
            subject=cells.get("id", "a row with no id"),
            why=why,
            priority=priority,
            chance=chance,
            is_blind=is_blind,
            scale=scale,
            rubric_version=judge["prompt_version"],
            content={name: v for name, v in (cells | judge | figures).items() if v is not None},
        )

    def docket(self, verdict: str, summary: str, **terms: Any) -> Docket:
        asks = tuple(Ask(i.id, i.kind, i.subject, i.is_mandatory) for i in self.items.values())
        standing = Standing(self.judge, verdict, Terms(asks, **terms), summary)
        return Docket((standing,), tuple(self.items.values()))


def by_judge(groups: Sequence[Group], unnamed: str) -> dict[str, list[Group]]:
    members = defaultdict(list)
    for group in groups:
        members[judge_of(group.key) or unnamed].append(group)
    return members


def judged_by(
    groups: Sequence[Group],
    comparison: "Comparison | ScoreComparison | None",
) -> tuple[Verdict, str]:
    """The worst verdict of one judge's groups, and the sentence behind it or a regression."""
    first = min(groups, key=lambda group: WORST_FIRST.index(group.verdict))
    if first.verdict == "pass" and comparison and comparison.verdict != "pass":
        return first.verdict, comparison.reasons[0]
    return first.verdict, first.summary if len(
        groups
    ) == 1 else f"{group_name(first.key)}: {first.summary}"


def joined(dockets: Sequence[Docket]) -> Docket:
    return Docket(
        tuple(standing for docket in dockets for standing in docket.standings),
        tuple(item for docket in dockets for item in docket.items),
    )
