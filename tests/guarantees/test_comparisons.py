from dataclasses import replace

import numpy as np
import pytest
from guarantees.populations import SETTINGS, at_most, even, measured, real_populations

from calibrant.confidence.baseline import Baseline, baseline_group
from calibrant.confidence.comparison import compare_with
from calibrant.inputs.predictions import IdentifiedRows
from calibrant.stats.tally import Tally

STRICT = replace(SETTINGS, max_regression=0)


def as_baseline(*tallies, rows=None):
    groups = (
        baseline_group({"judge": str(at)}, t, rows, SETTINGS.binning)
        for at, t in enumerate(tallies)
    )
    return Baseline("", tuple(groups))


def compared(before, after, settings=STRICT):
    return compare_with(before, "", after, settings, gate=True)


@pytest.mark.parametrize(
    ("n_before", "n_after"), [(100, 100), (1000, 1000), (5000, 100), (100, 5000)]
)
@pytest.mark.parametrize("calibrated", [False, True])
def test_two_samples_of_one_population(real_logs, n_before, n_after, calibrated):
    rng, found = np.random.default_rng(n_before + n_after), []
    for population in real_populations(real_logs):
        model = population.overconfident_by(0) if calibrated else population
        for _ in range(8):
            found.append(compared(*(as_baseline(model.draw(n, rng)) for n in (n_before, n_after))))
    name = f"{'calibrated' if calibrated else 'real'} logs, {n_before} then {n_after} rows"
    groups = [comparison.groups[0] for comparison in found]
    assert (
        measured(f"false regressions, {name}", np.mean([c.verdict == "fail" for c in found]))
        <= 0.05
    )
    assert np.mean([group.spread_changed for group in groups]) <= at_most(0.05, len(found))
    assert np.mean([group.accuracy_changed for group in groups]) <= at_most(0.05, len(found))
    for figure in ("ece", "accuracy", "brier", "auroc"):
        changes = [group.figures[figure].change for group in groups if figure in group.figures]
        missed = np.mean([not change.low <= 0 <= change.high for change in changes])
        assert measured(f"  interval of {figure} misses", missed) <= at_most(0.05, len(changes))


def test_a_fleet_shares_one_error_budget(real_logs):
    rng, fleet = np.random.default_rng(0), real_populations(real_logs)[::4]
    found = [
        compared(*(as_baseline(*(model.draw(500, rng) for model in fleet)) for _ in range(2)))
        for _ in range(100)
    ]
    assert (
        measured("false regressions, 16 judges", np.mean([c.verdict == "fail" for c in found]))
        <= 0.05
    )


@pytest.mark.parametrize(
    ("kept", "items", "repeats"), [(0.5, 400, 1), (0.95, 400, 1), (0.5, 40, 10)]
)
def test_paired_runs_of_one_population(kept, items, repeats):
    """The second run repeats the first on some items, and draws the others afresh."""
    rng, ids, found = (
        np.random.default_rng(0),
        np.arange(items, dtype=np.uint64).repeat(repeats),
        [],
    )
    for _ in range(500):
        p, luck = rng.choice([0.6, 0.8, 0.9, 0.99], (2, items)), rng.random((2, items))
        same = rng.random(items) < kept
        p[1, same], luck[1, same] = p[0, same], luck[0, same]
        runs = zip(p.repeat(repeats, 1), (luck < p - 0.03).repeat(repeats, 1), strict=True)
        found.append(
            compared(*(as_baseline(Tally.of(*r), rows=IdentifiedRows(ids, *r)) for r in runs))
        )
    assert found[0].groups[0].paired_rows == 400
    assert (
        measured(
            f"false regressions, {items} items, {kept} the same",
            np.mean([c.verdict == "fail" for c in found]),
        )
        <= 0.05
    )


def test_a_real_regression_is_caught():
    rng, model = np.random.default_rng(0), even([0.6, 0.8, 0.9, 0.95], 0)
    found = [
        compared(
            *(as_baseline(model.overconfident_by(gap).draw(1000, rng)) for gap in (0, 0.1)),
            SETTINGS,
        )
        for _ in range(100)
    ]
    assert (
        measured(
            "a gap of 0.10 caught at 1,000 rows", np.mean([c.verdict == "fail" for c in found])
        )
        >= 0.95
    )
