"""Repeats and skewed labelling, through the public function."""

import numpy as np
import pytest
from guarantees.populations import at_most, measured

import calibrant

DRAWS = 200


def test_repeats_do_not_certify_a_model_under_target():
    rng, certified, covered = np.random.default_rng(0), [], []
    for _ in range(DRAWS):
        correct = np.repeat(rng.random(100) < 0.88, 10)
        items = np.repeat(np.arange(100), 10)
        report = calibrant.audit({"confidence": [0.9] * 1000, "correct": correct, "item_id": items})
        certified.append(report.accept_threshold is not None)
        covered.append(report.ece.low <= 0.02 <= report.ece.high)
    assert measured("88% certified as 90%, 100 items 10 times", np.mean(certified)) <= 0.05
    assert np.mean(covered) >= 0.95


@pytest.mark.parametrize("chances_known", [True, False])
def test_escalated_rows_are_weighted_up_to_the_traffic(chances_known):
    """The escalation line, 0.95, lies inside a bin, and the rows over it are the worse ones."""
    values, share = np.array([0.6, 0.92, 0.99]), [0.1, 0.2, 0.7]
    accuracy, chance = np.array([0.6, 0.97, 0.87]), np.array([1.0, 1.0, 0.05])
    true_ece = abs((values - accuracy) @ share)
    rng, reports = np.random.default_rng(1), []
    for _ in range(DRAWS):
        kind = rng.choice(3, 3000, p=share)
        correct = np.where(
            rng.random(3000) < chance[kind], rng.random(3000) < accuracy[kind], np.nan
        )
        table = {"confidence": values[kind], "correct": correct, "chance": chance[kind]}
        reports.append(
            calibrant.audit(table, label_probability="chance" if chances_known else None)
        )

    name = f"skewed labels, chances {'known' if chances_known else 'inferred'}"
    covered = np.mean([report.ece.low <= true_ece <= report.ece.high for report in reports])
    certified = np.mean([report.accept_threshold is not None for report in reports])
    assert 1 - measured(f"{name}: coverage", covered) <= at_most(0.05, DRAWS)
    assert measured(f"{name}: threshold misses", certified) <= 0.05
    assert np.mean([report.accuracy for report in reports]) == pytest.approx(
        accuracy @ share, abs=0.006
    )
