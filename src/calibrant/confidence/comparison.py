"""An audit beside its baseline: what changed, why, and whether it is a regression."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from calibrant.confidence.baseline import Baseline, BaselineGroup
from calibrant.confidence.settings import AuditSettings
from calibrant.keys import VERSIONS, Key, comparable, identity
from calibrant.reports.verdict import Verdict
from calibrant.reports.wording import group_name, percent
from calibrant.stats.comparison import Change, Differences, compare, surely_above
from calibrant.stats.estimate import Estimate, exceeds

Changed = Literal["judge_version", "prompt_version", "data"]

FIGURE_NAMES = {
    "ece": "ECE",
    "accuracy": "accuracy",
    "mean_confidence": "mean confidence",
    "brier": "Brier score",
    "auroc": "AUROC",
}
# The sign of a change for the worse.
_WORSE = {"ece": 1, "accuracy": -1, "brier": 1, "auroc": -1}
_KEY_PARTS: dict[Changed, tuple[str, ...]] = {
    "judge_version": ("judge", "model_version"),
    "prompt_version": ("prompt_version",),
}
_FEW_SHARED = 0.1


@dataclass(frozen=True, slots=True)
class GroupComparison:
    key: dict[str, str | None]
    baseline_key: dict[str, str | None]
    changed: tuple[Changed, ...]
    paired_rows: int | None
    """None if either run's items are unknown."""
    figures: dict[str, Change]
    accuracy_at_same_confidence: Estimate | None
    accuracy_changed: bool
    spread_shift: float
    spread_changed: bool
    explanation: str
    regressions: tuple[str, ...]
    put_down_to_traffic: tuple[str, ...]
    """Figures that are worse, where only the spread of confidences shifted."""


@dataclass(frozen=True, slots=True)
class Comparison:
    baseline: str
    """A run's id or a file; if it could not be had, what was asked for."""
    verdict: Verdict
    """A pass means that no regression was shown."""
    reasons: tuple[str, ...]
    changed: tuple[Changed, ...] = ()
    groups: tuple[GroupComparison, ...] = ()


def without_baseline(reference: str, why: str, *, gate: bool) -> Comparison:
    return Comparison(reference, "inconclusive" if gate else "pass", (f"No baseline. {why}",))


def compare_with(
    baseline: Baseline, name: str, current: Baseline, settings: AuditSettings, *, gate: bool
) -> Comparison:
    pairs = list(_matched(baseline.groups, current.groups))
    tests = len(_WORSE) * len(pairs)
    groups = tuple(_compare_group(old, new, settings, tests) for old, new in pairs)
    gone = _names_not_among(baseline.groups, [old for old, _ in pairs], *VERSIONS)
    added = _names_not_among(current.groups, [new for _, new in pairs])

    def about(group: GroupComparison) -> str:
        return f" in {group_name(group.key)}" if len(current.groups) > 1 else ""

    reasons = [
        f"Regression{about(group)}: {_moves(group, group.regressions)}."
        for group in groups
        if group.regressions
    ]
    verdict: Verdict = "fail" if reasons else "pass"
    unsettled = gate and bool(gone or not groups)
    for group in groups:
        if worse := _moves(group, group.put_down_to_traffic):
            if group.paired_rows is None:
                unsettled = True
                cause = "With no items to pair, harder traffic cannot be told from a worse judge"
            else:
                cause = "Harder traffic, not a regression"
            reasons.append(f"{cause}{about(group)}: {worse}, and confidence moved to match.")
    if gone:
        reasons.append(f"In the baseline, but with no labelled rows now: {gone}.")
    if verdict == "pass" and unsettled:
        verdict = "inconclusive"
    if added:
        reasons.append(f"Not in the baseline, and so not compared: {added}.")
    changed: list[Changed] = sorted({what for group in groups for what in group.changed})
    if "judge_version" in changed:
        reasons.append("The judge's version changed: its thresholds and maps must be set again.")
    if baseline.dataset_hash != current.dataset_hash:
        changed.append("data")
    return Comparison(name, verdict, tuple(reasons), tuple(changed), groups)


def _slice(key: Key) -> set[tuple[str, str]]:
    """What `--by` added to a key."""
    return {part for part in identity(key, *VERSIONS) if part[0] != "judge"}


def _matched(
    before: Sequence[BaselineGroup], after: Sequence[BaselineGroup]
) -> Iterator[tuple[BaselineGroup, BaselineGroup]]:
    """A group meets its own key or else the largest group of its judge under other versions."""
    if len(before) == len(after) == 1 and _slice(before[0].key) == _slice(after[0].key):
        yield before[0], after[0]
        return
    exact = {identity(old.key): old for old in before}
    versions = defaultdict(list)
    for old in before:
        versions[identity(old.key, *VERSIONS)].append(old)
    for new in after:
        others = versions[identity(new.key, *VERSIONS)]
        largest = max(others, key=lambda other: other.tally.total, default=None)
        if found := exact.get(identity(new.key), largest):
            yield found, new


def _names_not_among(
    groups: Sequence[BaselineGroup], matched: Sequence[BaselineGroup], *ignored: str
) -> str:
    seen = {identity(group.key, *ignored) for group in matched}
    keys = [g.key for g in groups if identity(g.key, *ignored) not in seen]
    more = f" and {len(keys) - 5:,} more" if len(keys) > 5 else ""
    return "; ".join(map(group_name, keys[:5])) + more


def _compare_group(
    old: BaselineGroup, new: BaselineGroup, settings: AuditSettings, tests: int
) -> GroupComparison:
    old_rows, new_rows = old.rows, new.rows
    found = compare((old.tally, old_rows), (new.tally, new_rows), settings.binning)
    was, now = comparable(old.key), comparable(new.key)
    changed = tuple(
        what for what, names in _KEY_PARTS.items() if any(was.get(n) != now.get(n) for n in names)
    )
    worse = tuple(
        name
        for name, figure in found.figures.items()
        if name in _WORSE
        and exceeds(
            surely_above(_signed(figure.change, _WORSE[name]), tests), settings.max_regression
        )
    )

    # Harder traffic lowers accuracy with no fault in a judge that lowers its confidence to match.
    paired, sizes = (
        int(np.isin(new_rows.item, old_rows.item).sum()),
        (len(old_rows.item), len(new_rows.item)),
    )
    could_be_traffic = found.spread_changed and not (found.accuracy_changed or changed)
    excused = could_be_traffic and paired <= _FEW_SHARED * min(sizes)
    return GroupComparison(
        key=new.key,
        baseline_key=old.key,
        changed=changed,
        paired_rows=paired if all(sizes) else None,
        figures=found.figures,
        accuracy_at_same_confidence=found.accuracy_at_same_confidence,
        accuracy_changed=found.accuracy_changed,
        spread_shift=found.spread_shift,
        spread_changed=found.spread_changed,
        explanation=_explain(found),
        regressions=tuple(name for name in worse if name == "ece" or not excused),
        put_down_to_traffic=tuple(name for name in worse if name != "ece" and excused),
    )


def _signed(change: Estimate, sign: int) -> Estimate:
    return change if sign > 0 else Estimate(-change.value, -change.high, -change.low)


def _moves(group: GroupComparison, names: Sequence[str]) -> str:
    figures = {FIGURE_NAMES[name]: group.figures[name] for name in names}
    return ", ".join(
        f"{name} {'rose' if f.after > f.before else 'fell'} from {f.before:.3f} to {f.after:.3f}"
        for name, f in figures.items()
    )


def _explain(found: Differences) -> str:
    spread = "The spread of confidences is as before"
    if found.spread_changed:
        moved = percent(found.spread_shift)
        spread = f"The spread of confidences shifted ({moved} of rows changed bins)"
    same = found.accuracy_at_same_confidence
    if same is None:
        return f"{spread}, so far that the two runs share no bin."
    if not found.accuracy_changed:
        return f"{spread}; at the same confidence, accuracy is as before, within noise."
    if same.low <= 0 <= same.high:
        return f"{spread}; at the same confidence, accuracy changed in some bins."
    way = "rose" if same.value > 0 else "fell"
    return (
        f"{spread}; at the same confidence, accuracy {way} by {abs(same.value) * 100:.1f} points."
    )
