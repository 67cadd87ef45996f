"""Before and after: whether a judge's scores got closer to people's."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from calibrant.inputs.score_scale import ScoreScale
from calibrant.keys import VERSIONS, identity
from calibrant.reports.document import Block, Bullets, Column, Section, Table, numbers
from calibrant.reports.verdict import Verdict
from calibrant.reports.wording import counted, decimal, group_name, points, signed_interval
from calibrant.scoring.score_baseline import SavedScores, ScoreBaseline
from calibrant.stats.comparison import Change
from calibrant.stats.estimate import ALPHA, Estimate, exceeds
from calibrant.stats.score_changes import (
    FIGURES,
    PASS_FAIL_FIGURES,
    Paired,
    Sample,
    on_shared_items,
)

NAMES = {
    "bias": "bias",
    "mae": "MAE",
    "spearman": "Spearman",
    "false_pass_rate": "false-pass rate",
    "false_fail_rate": "false-fail rate",
}
# Judges that are not in the baseline meet each of its others, unless there are many.
_MOST_MATCHES = 4
_GROUPS_SHOWN = 16


@dataclass(frozen=True, slots=True)
class GroupChange:
    key: dict[str, str | None]
    baseline_key: dict[str, str | None]
    paired_rows: int
    figures: dict[str, Change]
    improved: bool
    """Whether MAE fell beyond noise."""
    regressions: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class ScoreComparison:
    baseline: str
    verdict: Verdict
    reasons: tuple[str, ...]
    groups: tuple[GroupChange, ...] = ()

    def section(self) -> Section:
        blocks: list[Block] = [Bullets("Findings", self.reasons if len(self.reasons) > 1 else ())]
        for group in sorted(self.groups, key=lambda group: not group.regressions)[:_GROUPS_SHOWN]:
            names = f"{group_name(group.baseline_key)} to {group_name(group.key)}"
            blocks.append(
                changes_table(group.figures, f"{names}; {counted(group.paired_rows, 'row')} paired")
            )
        return Section(f"Against {self.baseline}", blocks, self.verdict)


def changes_table(
    figures: dict[str, Change], caption: str, sides: Sequence[str] = ("before", "now")
) -> Table:
    rows = [
        (NAMES[name], decimal(each.before), decimal(each.after), signed_interval(each.change))
        for name, each in figures.items()
    ]
    return Table(caption, [Column("figure"), *numbers(*sides, "change (95% interval)")], rows)


def changes(paired: Paired, scale: ScoreScale, tail: float = ALPHA / 2) -> dict[str, Change]:
    figures = (PASS_FAIL_FIGURES if scale.is_pass_fail else {}) | FIGURES
    found = {
        name: paired.change(figure, 1 if name == "spearman" else scale.range, tail)
        for name, figure in figures.items()
    }
    return {name: change for name, change in found.items() if change}


def no_baseline(reference: str, why: str, *, gate: bool) -> ScoreComparison:
    return ScoreComparison(reference, "inconclusive" if gate else "pass", (f"No baseline. {why}",))


def compare_scores(
    baseline: ScoreBaseline, name: str, current: ScoreBaseline, max_regression: float, *, gate: bool
) -> ScoreComparison:
    if baseline.scale != current.scale:
        return no_baseline(
            name, f"It is on the scale {baseline.scale}, not {current.scale}.", gate=gate
        )
    scale, pairs = ScoreScale.parse(current.scale), list(_matched(baseline.groups, current.groups))
    compared = (_compare(old, new, scale, max_regression, len(pairs)) for old, new in pairs)
    groups = tuple(filter(None, compared))
    ordered = sorted(groups, key=lambda group: (not group.regressions, not group.improved))
    reasons = [
        _finding(group, scale, name, several=len(groups) > 1) for group in ordered[:_GROUPS_SHOWN]
    ]
    met = {identity(group.baseline_key, *VERSIONS) for group in groups}
    if gone := [
        group_name(old.key) for old in baseline.groups if identity(old.key, *VERSIONS) not in met
    ]:
        reasons.insert(
            0, f"In the baseline, but with nothing to compare now: {', '.join(gone[:10])}."
        )
    verdict: Verdict = "inconclusive" if gate and (gone or not groups) else "pass"
    return ScoreComparison(
        name, "fail" if any(g.regressions for g in groups) else verdict, tuple(reasons), groups
    )


def _matched(
    before: Sequence[SavedScores], after: Sequence[SavedScores]
) -> Iterator[tuple[SavedScores, SavedScores]]:
    """By the whole key; else by the judge under other versions; else with judges that have gone."""
    unmatched = after
    remaining = {identity(new.key, *VERSIONS) for new in after}
    gone = [old for old in before if identity(old.key, *VERSIONS) not in remaining]
    for ignored, olds in (((), before), (VERSIONS, before), (("judge", *VERSIONS), gone)):
        alike: dict[object, list[SavedScores]] = {}
        for old in olds:
            alike.setdefault(identity(old.key, *ignored), []).append(old)
        matches = [(new, alike.get(identity(new.key, *ignored), [])) for new in unmatched]
        for new, found in matches:
            if len(found) <= _MOST_MATCHES:
                yield from ((old, new) for old in found)
        unmatched = [new for new, found in matches if not found]


def _compare(
    old: SavedScores, new: SavedScores, scale: ScoreScale, allowed: float, groups: int
) -> GroupChange | None:
    share = min(side.sampled_share or 1.0 for side in (old, new))
    samples: list[Sample] = [side.sample(share) for side in (old, new)]
    if not all(sample.pairs.rows for sample in samples):
        return None
    shared = on_shared_items(*samples)
    paired = Paired(*(shared or samples))
    figures = changes(paired, scale)
    strict = changes(paired, scale, ALPHA / len(figures) / groups)
    regressions = tuple(
        name
        for name, each in strict.items()
        if exceeds(_worsening(name, each).low, allowed / (scale.range if name == "spearman" else 1))
    )
    improved = figures["mae"].change.high < 0
    return GroupChange(
        new.key, old.key, paired.paired_rows if shared else 0, figures, improved, regressions
    )


def _worsening(name: str, each: Change) -> Estimate:
    """The change, with the sign that makes more of it worse."""
    change = each.change
    if name == "bias":  # it is its size that matters
        grown, half = abs(each.after) - abs(each.before), change.high - change.value
        return Estimate(grown, grown - half, grown + half)
    return Estimate(-change.value, -change.high, -change.low) if name == "spearman" else change


def _finding(group: GroupChange, scale: ScoreScale, baseline: str, *, several: bool) -> str:
    word = (
        "A regression" if group.regressions else "A gain" if group.improved else "No clear change"
    )
    against = (
        f"for {group_name(group.key)} against {group_name(group.baseline_key)}"
        if several
        else f"against {baseline}"
    )
    moves = (
        f"{NAMES[name]} went from {points(each.before, scale)} to {points(each.after, scale)}"
        for name in group.regressions or ("bias", "mae")
        for each in [group.figures[name]]
    )
    caveat = "" if group.paired_rows else " The items could not be paired, and may differ."
    return f"{word} {against}: {', and '.join(moves)}.{caveat}"
