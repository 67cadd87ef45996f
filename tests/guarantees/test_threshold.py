import numpy as np
import pytest
from guarantees.populations import at_most, even, measured, real_populations
from scipy.stats import binom

from calibrant.stats.thresholds import candidate_cuts, fewest_rows_to_certify, lowest_certified_cut


def ours(tally, target):
    cuts = candidate_cuts(tally)
    index = lowest_certified_cut(cuts, target)
    return None if index is None else cuts.threshold[index]


def exact_tests(tally, target):
    rows, right = tally.mass[::-1].cumsum(), tally.right[::-1].cumsum()
    return tally.confidence[::-1], rows, binom.sf(right - 1, rows, target) <= 0.05


def one_early_start(tally, target):
    """The rule that kunko-judge-audit 0.5.1 follows."""
    found = None
    for threshold, rows, passes in zip(*exact_tests(tally, target), strict=True):
        if rows >= fewest_rows_to_certify(target):
            if not passes:
                break
            found = threshold
    return found


def uncorrected(tally, target):
    """Invalid, and so a ceiling."""
    thresholds, _, passes = exact_tests(tally, target)
    return thresholds[passes][-1] if passes.any() else None


def outcomes(rule, population, n, target, draws):
    """For each draw: the share automated on target, and whether the target was missed."""
    rng, results = np.random.default_rng(n), []
    for _ in range(draws):
        threshold = rule(population.draw(n, rng), target)
        share, accuracy = (0, 1) if threshold is None else population.accepted(threshold)
        results.append((share * (accuracy >= target), accuracy < target))
    return np.mean(results, axis=0)


@pytest.mark.parametrize("n", [100, 500, 5000])
@pytest.mark.parametrize("values", [1, 10, 400])
def test_a_model_just_under_the_target_is_rarely_certified(n, values):
    population = even(np.linspace(0.5, 1, values), 0.8999)
    missed = outcomes(ours, population, n, 0.9, 2000)[1]
    assert measured(f"misses, {values} values just under target, {n} rows", missed) <= at_most(
        0.05, 2000
    )


@pytest.mark.parametrize("n", [200, 500, 1000])
def test_real_logs(real_logs, n):
    populations = real_populations(real_logs)
    found = {
        rule: np.array([outcomes(rule, population, n, 0.9, 150) for population in populations])
        for rule in (ours, one_early_start, uncorrected)
    }
    missed, rival = found[ours][:, 1], found[one_early_start][:, 0].sum()
    assert measured(f"mean misses, {n} rows", missed.mean()) <= 0.05
    assert measured(f"most misses on one log, {n} rows", missed.max()) <= at_most(0.05, 150)
    measured(f"ceiling over rival, {n} rows", found[uncorrected][:, 0].sum() / rival)
    gain = measured(f"automated over rival, {n} rows", found[ours][:, 0].sum() / rival)
    assert gain >= (1.15 if n == 500 else 1.05)


def test_a_small_good_tip_is_found():
    population = even(np.linspace(0.05, 1, 20), [0.5] * 18 + [0.99] * 2)
    assert outcomes(ours, population, 1000, 0.9, 200)[0] > 0.08
