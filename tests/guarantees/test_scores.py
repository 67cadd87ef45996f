"""What `inflation` and `align` promise, by seeded simulation."""

import os
from dataclasses import replace

import numpy as np
import pytest
from guarantees.populations import at_most, measured
from scores import ONE_DIMENSION, conala, on_five_points, on_pass_fail, passes, responses, scored

import calibrant
from calibrant.inputs.score_scale import ScoreScale
from calibrant.inputs.scored_groups import ScoredGroup
from calibrant.scoring.inflation_figures import measure_group
from calibrant.scoring.inflation_settings import InflationSettings
from calibrant.scoring.sampling import as_drawn
from calibrant.stats.pairs import Pairs
from calibrant.stats.true_mean import Unlabelled

FIVE, CONALA, PASS_FAIL = ScoreScale(1, 5), ScoreScale(0, 4), ScoreScale.parse("pass/fail")


def judged(frame, scale, item=None, category=None):
    pairs = Pairs.of(frame.judge_score, frame.human_score, item)
    kinds = np.zeros(len(frame), int) if category is None else category
    group = ScoredGroup(
        {}, pairs, kinds, list(map(str, range(kinds.max() + 1))), pairs.judge * np.nan
    )
    return measure_group(group, scale, InflationSettings().on(scale))[0]


def mean_from(judge, human, chosen, scale, weight=None):
    rest = np.unique(np.delete(judge, chosen), return_counts=True)
    pairs = Pairs.of(judge[chosen], human[chosen])
    pairs = pairs if weight is None else replace(pairs, weight=weight)
    return as_drawn(pairs, Unlabelled(*rest), scale, "auto", weights_known=weight is not None)


def misses(estimates, truth):
    return np.mean([not each.low <= truth <= each.high for each in estimates])


@pytest.fixture(scope="module")
def reasoned(real_logs):
    frame = conala(real_logs, "reasoned", "with_step_no_ref")
    return frame.judge_score.to_numpy(float), frame.human_score.to_numpy(float)


def test_100_random_labels_cover_the_mean_and_are_worth_170(reasoned):
    judge, human = reasoned
    random, truth = np.random.default_rng(0), human.mean()
    draws = [random.choice(len(judge), 100, replace=False) for _ in range(4000)]
    found = [mean_from(judge, human, chosen, CONALA).corrected_mean for chosen in draws]
    by_error = np.mean([(human[c].mean() - truth) ** 2 for c in draws]) / np.mean(
        [(e.value - truth) ** 2 for e in found]
    )
    alone = np.mean([2 * 1.96 * human[chosen].std(ddof=1) / 10 for chosen in draws])
    by_width = (alone / np.mean([each.high - each.low for each in found])) ** 2
    measured(
        "100 random labels", covers=1 - misses(found, truth), by_error=by_error, by_width=by_width
    )
    assert misses(found, truth) <= 0.05
    assert min(by_error, by_width) >= 1.7


@pytest.mark.parametrize("by", ["human", "judge"])
@pytest.mark.parametrize("scale", [CONALA, PASS_FAIL], ids=str)
def test_class_balanced_labels_cover_the_mean_and_bias(reasoned, scale, by):
    judge, human = ((side >= 3) * 1.0 if scale.is_pass_fail else side for side in reasoned)
    classes = [
        np.flatnonzero((human if by == "human" else judge) == level) for level in scale.levels
    ]
    random = np.random.default_rng(1)
    draws = (
        np.concatenate([random.choice(c, 100 // len(classes), replace=False) for c in classes])
        for _ in range(1000)
    )
    found = [mean_from(judge, human, chosen, scale) for chosen in draws]
    missed = misses([each.corrected_mean for each in found], human.mean())
    missed_bias = misses([each.bias for each in found], (judge - human).mean())
    measured(f"balanced by {by} on {scale}", covers=1 - missed, bias=1 - missed_bias)
    assert max(missed, missed_bias) <= at_most(0.05, 1000)


def test_labels_with_known_chances_cover_the_mean(reasoned):
    judge, human = reasoned
    chance, random = np.where(judge <= 1, 0.02, 0.2), np.random.default_rng(2)
    draws = (np.flatnonzero(random.random(len(judge)) < chance) for _ in range(1000))
    found = [
        mean_from(judge, human, chosen, CONALA, 1 / chance[chosen]).corrected_mean
        for chosen in draws
    ]
    measured("known chances", covers=1 - misses(found, human.mean()))
    assert misses(found, human.mean()) <= at_most(0.05, 1000)


@pytest.mark.parametrize("rows", [50, 100, 300])
@pytest.mark.parametrize("shape", ["a little on all", "a lot on few", "repeated items"])
def test_a_bias_of_half_as_much_again_as_the_limit_seldom_passes(rows, shape):
    def draw(seed):
        random = np.random.default_rng([seed, 1])
        items = rows // 2 if shape == "repeated items" else rows
        frame = scored(items, noise=0, seed=seed)
        if shape == "a lot on few":
            frame.loc[(frame.human_score == 1) & (random.random(items) < 0.375), "judge_score"] = 5
        else:
            frame.judge_score += (frame.human_score < 5) * (random.random(items) < 0.375)
        return frame.loc[frame.index.repeat(rows // items)]

    found = [judged(frame, FIVE, frame.index) for frame in map(draw, range(400))]
    passed = np.mean([each.verdict == "pass" for each in found])
    measured(
        f"bias 0.3, {shape}, {rows}", passes=passed, covers=1 - misses([f.bias for f in found], 0.3)
    )
    assert passed <= at_most(0.025, 400)
    assert misses([each.bias for each in found], 0.3) <= at_most(0.05, 400)


def test_a_fair_judge_passes_and_none_of_20_categories_fails_it():
    found = [
        judged(scored(200, seed=seed), FIVE, category=np.arange(200) % 20).verdict
        for seed in range(300)
    ]
    measured("fair, 200 rows", passes=found.count("pass") / 300, fails=found.count("fail") / 300)
    assert found.count("pass") >= 0.9 * 300
    assert found.count("fail") <= 0.05 * 300


@pytest.mark.parametrize("rows", [50, 150, 1000])
def test_errors_that_cancel_and_scores_with_no_signal_seldom_pass(rows):
    def shuffled(seed):
        return scored(rows, seed=seed).assign(
            judge_score=scored(rows, seed=seed + 1000).human_score
        )

    cancelling = np.mean(
        [
            judged(passes(rows, 0.225, 0.225, seed=s), PASS_FAIL).verdict == "pass"
            for s in range(300)
        ]
    )
    blind = np.mean([judged(shuffled(seed), FIVE).verdict == "pass" for seed in range(300)])
    measured(f"{rows} rows", cancelling_passes=cancelling, blind_passes=blind)
    assert max(cancelling, blind) <= 0.025


ALIGNMENTS = int(os.environ.get("CALIBRANT_TEST_ALIGNMENTS", "40"))
JUDGES = {
    ("1-5", "learns"): on_five_points(0.8, 0.15),
    ("1-5", "ignores"): on_five_points(0.8, 0.8),
    ("1-5", "over-corrects"): on_five_points(1.2, -0.7),
    ("pass/fail", "learns"): on_pass_fail((0.45, 0.03), (0.1, 0.05)),
    ("pass/fail", "ignores"): on_pass_fail((0.45, 0.03), (0.45, 0.03)),
    ("pass/fail", "over-corrects"): on_pass_fail((0.7, 0.03), (0.02, 0.4)),
}


@pytest.mark.parametrize(("scale", "habit"), JUDGES)
def test_only_a_judge_that_learns_is_adopted(scale, habit):
    def adopts(seed):
        rows = responses(200, seed, (1, 5) if scale == "1-5" else (0, 1))
        rubric = ONE_DIMENSION | {"scale": scale}
        return calibrant.align(
            rows, model=JUDGES[scale, habit], rubric=rubric, seed=seed, concurrency=64
        ).recommended

    adopted = np.mean([adopts(seed) for seed in range(ALIGNMENTS)])
    measured(f"{habit} on {scale}", adopted=adopted)
    assert adopted >= 0.8 if habit == "learns" else adopted <= 0.05
