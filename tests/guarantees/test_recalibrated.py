import numpy as np
from guarantees.populations import at_most, ece_of, even, measured

import calibrant
from calibrant.stats.cross_validation import mapped


def test_real_logs(real_logs):
    groups = [g for path in real_logs.glob("*.jsonl") for g in calibrant.recalibrate(path).groups]
    results = [group.held_out for group in groups]
    far_off = [g.held_out for g in groups if g.n >= 1000 and g.held_out.ece_before.value > 0.10]
    assert (len(results), len(far_off)) == (64, 17)
    assert (
        measured("highest held-out ECE of the 17", max(r.ece_after.value for r in far_off)) < 0.05
    )
    measured("largest rise in held-out Brier score", max(r.brier_change.value for r in results))
    assert all(result.brier_change.low <= 0 for result in results)


def test_on_fresh_traffic():
    """Held-out figures must not flatter the map, and its accepted answers must meet the target."""
    population = even(np.linspace(0.5, 1, 26), np.linspace(0.6, 0.94, 26))
    rng, claimed, true, missed = np.random.default_rng(0), [], [], []
    for _ in range(60):
        drawn = population.draw(1500, rng)
        table = {"confidence": drawn.confidence, "n": drawn.mass, "n_correct": drawn.right}
        report = calibrant.recalibrate(table, count="n", target_accuracy=0.85)
        accepted = report.map.route(population.confidence) == "accept"
        missed.append(accepted.any() and population.accuracy[accepted].mean() < 0.85)
        claimed.append(report.groups[0].held_out.ece_after.value)
        true.append(ece_of(mapped(population.tally, report.groups[0].fitted.map)).value)
    assert measured("held-out ECE", np.mean(claimed)) >= measured("true ECE", np.mean(true))
    assert measured("routes that miss the target", np.mean(missed)) <= at_most(0.05, 60)
