"""The one test on held-out rows, and whether it recommends the new judge."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from calibrant.inputs.score_scale import ScoreScale
from calibrant.inputs.scored_groups import ScoredGroup
from calibrant.reports.verdict import MAX_UNUSABLE_SHARE
from calibrant.reports.wording import percent, points, signed_interval
from calibrant.scoring.bench import Scores
from calibrant.scoring.inflation_figures import measure_group
from calibrant.scoring.inflation_findings import GroupInflation
from calibrant.scoring.inflation_settings import Limits
from calibrant.scoring.labelled import Labelled
from calibrant.scoring.score_comparison import changes
from calibrant.scoring.splitting import Family, rows_of
from calibrant.stats.comparison import Change
from calibrant.stats.estimate import exceeds
from calibrant.stats.pairs import Pairs
from calibrant.stats.score_changes import Paired, Sample

# A fall in Spearman that is this large counts even if it could be noise.
_RANKING_LOSS = 0.1
# Before any call: a row's error is taken to change with this spread, as a share of the range.
_SPREAD, _PASS_FAIL_SPREAD = 0.2, 0.4
# A gain of this many standard errors is shown in four runs out of five.
_STANDARD_ERRORS = 2.8


@dataclass(frozen=True, slots=True)
class HeldOutItem:
    id: str
    category: str | None
    human_score: float
    plain_score: float | None
    aligned_score: float | None
    delta: float | None
    borderline: bool
    """People scored it between the ends; or, on pass/fail, the plain judge passed it wrongly."""
    plain_warned: bool | None
    aligned_warned: bool | None


@dataclass(frozen=True, slots=True)
class HeldOutTest:
    plain: GroupInflation
    aligned: GroupInflation
    changes: dict[str, Change]
    """On the rows that both judges scored."""
    objections: tuple[str, ...]
    """To the new judge. It is recommended if there are none."""
    items: tuple[HeldOutItem, ...]

    def share_warned(self, *, aligned: bool, borderline: bool) -> float | None:
        flags = (
            i.aligned_warned if aligned else i.plain_warned
            for i in self.items
            if i.borderline == borderline
        )
        known = [flag for flag in flags if flag is not None]
        return fmean(known) if known else None


def smallest_gain(held_out: Sequence[Family], scale: ScoreScale) -> float:
    """In MAE. An item's rows are counted as halfway between one and independent."""
    rows = (len(held_out) + len(rows_of(held_out))) / 2
    spread = _PASS_FAIL_SPREAD if scale.is_pass_fail else _SPREAD * scale.range
    return _STANDARD_ERRORS * max(spread / math.sqrt(rows), 1.5 * scale.range / len(held_out))


def held_out_test(
    families: Sequence[Family], plain: Scores, aligned: Scores, scale: ScoreScale, limits: Limits
) -> HeldOutTest:
    scale = scale.for_whole_numbers
    family = {row: at for at, members in enumerate(families) for row in members}
    before, after = (_measured(family, scores, scale, limits) for scores in (plain, aligned))
    both = [row for row in family if row in plain and row in aligned]
    hashes = np.array([family[row] for row in both], np.uint64)
    samples = (Sample(_pairs(both, scores, family), hashes) for scores in (plain, aligned))
    moved = changes(Paired(*samples), scale) if both else {}
    objections = _objections(after, moved, 1 - len(both) / len(family), scale, limits)
    items = (_item(row, plain, aligned, scale) for row in family)
    return HeldOutTest(before, after, moved, tuple(objections), tuple(items))


def _pairs(rows: Sequence[Labelled], scores: Scores, family: dict[Labelled, int]) -> Pairs:
    return Pairs.of(
        [scores[r].score for r in rows], [r.human for r in rows], [family[r] for r in rows]
    )


def _measured(
    family: dict[Labelled, int], scores: Scores, scale: ScoreScale, limits: Limits
) -> GroupInflation:
    rows = [row for row in family if row in scores]
    lost = np.array([row.human for row in family if row not in scores], float)
    names = list(dict.fromkeys(row.category for row in rows))
    group = ScoredGroup(
        {},
        _pairs(rows, scores, family),
        np.array([names.index(row.category) for row in rows], np.intp),
        names,
        np.array([len(row.texts["output"] or "") for row in rows], float),
        unusable=len(family) - len(rows),
        unusable_share=1 - len(rows) / len(family),
        unscored_labels=(lost, np.ones(len(lost))),
    )
    return measure_group(group, scale, limits)[0]


def _objections(
    after: GroupInflation,
    moved: dict[str, Change],
    unpaired: float,
    scale: ScoreScale,
    limits: Limits,
) -> Iterator[str]:
    if not moved:
        yield "No held-out row has a score from both judges."
        return
    bias, mae, rank = moved["bias"], moved["mae"], moved.get("spearman")
    is_harsh = exceeds(-bias.after, limits.max_bias) and bias.after < bias.before
    if missed := moved.get(
        "false_fail_rate"
    ):  # where most rows pass, a fair judge's bias is negative
        is_harsh = is_harsh and exceeds(missed.after, max(missed.before, limits.max_error_rate))
    if is_harsh:
        yield (
            f"It has swung into deflation, with a bias of {points(bias.after, scale, signed=True)}."
        )
    passed = moved.get("false_pass_rate")
    if exceeds(bias.after, max(limits.max_bias, bias.before)) or (passed and passed.change.low > 0):
        yield "It is more generous than the plain judge, and wrongly so."
    if mae.change.high >= 0:
        effect = "Its error is larger" if mae.change.low > 0 else "No gain is shown beyond noise"
        yield f"{effect}: MAE changed by {signed_interval(mae.change)}."
    if rank and (rank.change.high < 0 or rank.change.value < -_RANKING_LOSS):
        yield f"Its ranking has suffered: Spearman changed by {signed_interval(rank.change)}."
    elif after.spearman is None or after.spearman <= 0:
        yield "Its scores do not rise with people's at all."
    if exceeds(unpaired, MAX_UNUSABLE_SHARE):
        yield f"{percent(unpaired)} of the held-out rows lack a score from one judge or the other."


def _item(row: Labelled, plain: Scores, aligned: Scores, scale: ScoreScale) -> HeldOutItem:
    old, new = plain.get(row), aligned.get(row)
    borderline = scale.low < row.human < scale.high
    if scale.is_pass_fail:
        borderline = old is not None and old.score > row.human
    return HeldOutItem(
        row.id,
        row.category,
        row.human,
        old.score if old else None,
        new.score if new else None,
        new.score - old.score if old and new else None,
        borderline,
        old.warned if old else None,
        new.warned if new else None,
    )
