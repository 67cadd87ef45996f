"""A comparison with a baseline, as parts of a document."""

from collections.abc import Iterator

from calibrant.confidence.comparison import FIGURE_NAMES, Comparison, GroupComparison
from calibrant.reports.document import (
    Block,
    Bullets,
    Case,
    Column,
    Paragraph,
    Section,
    Table,
    numbers,
)
from calibrant.reports.wording import counted, decimal, group_name, signed_interval

_REASONS_IN_THE_ANSWER = 3


def comparison_answer(comparison: Comparison) -> list[str]:
    lines = list(comparison.reasons[:_REASONS_IN_THE_ANSWER])
    if comparison.groups and comparison.verdict == "pass":
        lines.insert(0, f"No regression is shown against {comparison.baseline}.")
    return lines


def comparison_case(comparison: Comparison) -> Case:
    lines = comparison.reasons or comparison_answer(comparison)
    return Case("against the baseline", comparison.verdict, lines)


def comparison_section(comparison: Comparison, *, details: bool) -> Section:
    return Section(
        f"Against {comparison.baseline}", list(_blocks(comparison, details)), comparison.verdict
    )


def _blocks(comparison: Comparison, details: bool) -> Iterator[Block]:
    changed = ", ".join(what.replace("_", " ") for what in comparison.changed) or "nothing"
    yield Paragraph(f"What changed: {changed}.")
    if len(comparison.reasons) > _REASONS_IN_THE_ANSWER:
        yield Bullets("Findings", comparison.reasons)
    several = len(comparison.groups) > 1
    if several:
        yield _overview(comparison.groups)
    for group in comparison.groups:
        if details or not several:
            yield _figures(group, f"{group_name(group.key)}: " if several else "")
            yield Paragraph(group.explanation)


def _figures(group: GroupComparison, whose: str) -> Table:
    rows = [
        (
            FIGURE_NAMES[name],
            decimal(figure.before),
            decimal(figure.after),
            signed_interval(figure.change),
            "regression" if name in group.regressions else "",
        )
        for name, figure in group.figures.items()
    ]
    rows.append(
        (
            "accuracy at the same confidence",
            "",
            "",
            signed_interval(group.accuracy_at_same_confidence),
            "",
        )
    )
    pairing = (
        f"{counted(group.paired_rows, 'row')} paired by id"
        if group.paired_rows
        else "no rows paired"
    )
    was = f"; was {group_name(group.baseline_key)}" if group.changed else ""
    return Table(
        f"{whose or 'Changes: '}{pairing}{was}",
        [Column("figure"), *numbers("before", "now", "change (95% interval)"), Column("")],
        rows,
    )


def _overview(groups: tuple[GroupComparison, ...]) -> Table:
    rows = [
        (
            group_name(group.key),
            f"{group.paired_rows or 0:,}",
            signed_interval(group.figures["ece"].change),
            signed_interval(group.figures["accuracy"].change),
            signed_interval(group.accuracy_at_same_confidence),
            "shifted" if group.spread_changed else "same",
            "regression" if group.regressions else "",
        )
        for group in sorted(groups, key=lambda group: not group.regressions)
    ]
    return Table(
        "Changes, with 95% intervals",
        [
            Column("group"),
            *numbers("paired", "ECE", "accuracy", "at the same confidence"),
            Column("spread"),
            Column(""),
        ],
        rows,
    )
