"""A hundred daily looks at simulated judges. `-s` prints the rates."""

import numpy as np
import pytest

from calibrant.inputs.score_scale import ScoreScale
from calibrant.oversight.drift.anchors import anchor_verdict
from calibrant.oversight.drift.report import Watch
from calibrant.oversight.drift.stored_runs import Look
from calibrant.oversight.drift.stored_runs import tested as moves_in
from calibrant.stats.pairs import Pairs
from calibrant.stats.sample_sizes import reviews_to_detect
from calibrant.stats.score_changes import Sample
from calibrant.stats.watching import budget_of, looks_needed

ANCHORS = np.arange(50, dtype=np.uint64)


def history(seed, noise, inflated_from=100):
    """The judge has a lasting quirk on each anchor. Inflation is a point more, half of the time."""
    random = np.random.default_rng(seed)
    human, quirk = random.integers(1, 5, 50), random.normal(0, 0.4, 50)
    scores = np.clip(np.rint(human + quirk + random.normal(0, noise, (100, 50))), 1, 5)
    room = scores[inflated_from:] < 5
    scores[inflated_from:] += room * (
        random.random(room.shape) < 0.5 / room.mean() if room.size else 0
    )
    return [Sample(Pairs.of(day, human, ANCHORS), ANCHORS) for day in scores]


def alarms(looks, day):
    watch = Watch(id="", judge="", name="", figure="bias", since="", looks=day)
    limits = {"max_bias": 0.2, "least": 0.1, "unscored": 0, "now": "now", "reset": False}
    needed = [looks[at] for at in looks_needed(day)]
    return anchor_verdict(watch, needed, ScoreScale(1, 5), **limits).verdict == "fail"


@pytest.mark.parametrize("noise", [0.1, 0.5, 1.0])
def test_a_steady_judge_raises_a_false_alarm_in_at_most_one_history_in_twenty(noise):
    histories = (history(seed, noise) for seed in range(100))
    rate = np.mean([any(alarms(looks, day) for day in range(1, 101)) for looks in histories])
    print(f"noise {noise}: false alarms {rate:.1%}")
    assert rate <= 0.05


@pytest.mark.parametrize("noise", [0.0, 0.5])
@pytest.mark.parametrize("start", [1, 5, 30, 97])
def test_half_a_point_is_caught_within_three_looks(noise, start):
    histories = (history(seed, noise, start) for seed in range(200))
    rate = np.mean([any(alarms(looks, start + day) for day in (1, 2, 3)) for looks in histories])
    print(f"noise {noise}, after {start} looks: caught {rate:.1%}")
    assert rate >= 0.9


@pytest.mark.parametrize(("rows", "confidences"), [(100, [0.95, 0.99]), (300, [0.6, 0.8, 0.95])])
def test_steady_audits_raise_few_false_alarms(rows, confidences):
    def raises_one(seed):
        random, looks = np.random.default_rng(seed), []
        for _ in range(100):
            said, ids = (
                random.choice(confidences, rows),
                random.integers(2**63, size=rows, dtype=np.uint64),
            )
            looks.append(
                Look(Sample(Pairs.of(said, random.random(rows) < said - 0.02, ids), ids), 1)
            )
        # The early looks are the hard ones: they have the widest budgets and the fewest rows.
        days = [*range(2, 12), 30, 100]
        found = (
            moves_in("audit", [looks[at] for at in looks_needed(d)], budget_of(d)) for d in days
        )
        return any(move.is_beyond(0.025) for day in found for _, move in day)

    assert np.mean(list(map(raises_one, range(60)))) <= 0.05


def test_a_review_sample_has_its_stated_power():
    size = reviews_to_detect(0.05, 0.95)
    seen = np.random.default_rng(0).binomial(size, 0.05, 100_000) > 0
    assert 0.95 <= seen.mean() < 0.955
