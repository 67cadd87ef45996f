"""What reports on several groups have in common."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields
from itertools import islice
from typing import Any

from calibrant.keys import Key
from calibrant.reports.document import Block, Paragraph, Section
from calibrant.reports.verdict import Verdict, count_verdicts
from calibrant.reports.wording import counted, group_name

_GROUPS_IN_DETAIL = 100


def deciding_reasons(groups: Iterable[Any], verdict: Verdict) -> tuple[str, ...]:
    """A line for each group that has the report's verdict."""
    return tuple(
        f"{group_name(g.key)}: {' '.join(g.reasons)}" for g in groups if g.verdict == verdict
    )


def fleet_opening(verdicts: Sequence[Verdict], worst: Key, finding: str, advice: str) -> list[str]:
    return [
        f"{counted(len(verdicts), 'group')}: {count_verdicts(verdicts)}. The worst decides.",
        f"Worst is {group_name(worst)}. {finding}",
        f"Next, for that one: {advice}",
    ]


def detail_sections(
    groups: Iterable[tuple[Key, Verdict, Sequence[str], Iterable[Block]]],
    count: int,
    *,
    details: bool,
) -> Iterator[Section]:
    """From each group's key, verdict, answer and blocks, worst first."""
    if not details:
        yield Section(
            "", [Paragraph("For each group's reasons, figures and next step, add --details.")]
        )
        return
    for key, verdict, answer, blocks in islice(groups, _GROUPS_IN_DETAIL):
        yield Section(group_name(key), [*map(Paragraph, answer), *blocks], verdict, folded=True)
    if count > _GROUPS_IN_DETAIL:
        yield Section(
            "", [Paragraph(f"Those are the worst {_GROUPS_IN_DETAIL}; JSON has every group.")]
        )


def field_of_only_group(report: Any, group_type: Any, name: str) -> Any:
    if name not in {field.name for field in fields(group_type)} - {"verdict", "reasons"}:
        raise AttributeError(f"{type(report).__name__!r} object has no attribute {name!r}")
    if len(report.groups) > 1:
        raise AttributeError(
            f"This report has {len(report.groups)} groups, and pooling them would hide faults. "
            f"Read {name} from each of report.groups."
        )
    return getattr(report.groups[0], name)
