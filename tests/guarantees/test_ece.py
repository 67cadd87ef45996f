import numpy as np
import pytest
from guarantees.populations import at_most, audited, ece_of, even, measured, real_populations

from calibrant.stats.ranking import auroc

SPREAD = np.linspace(0.05, 0.95, 10)
HARD = {
    "calibrated, spread evenly": even(SPREAD, SPREAD),
    "always certain, rarely wrong": even([1.0], 0.98),
    "always certain, often wrong": even([1.0], 0.7),
    "wrong both ways": even(SPREAD, 0.25 + SPREAD / 2),
    "one value": even([0.5], 0.6),
}


def miss_rate(population, n, draws, rng):
    truth = population.ece
    intervals = (ece_of(population.draw(n, rng)) for _ in range(draws))
    return np.mean([not ece.low - 1e-12 <= truth <= ece.high for ece in intervals])


def verdict_rate(verdict, populations, n, gap, draws=12, **settings):
    rng = np.random.default_rng([n, round(gap * 100)])
    models = [population.overconfident_by(gap) for population in populations]
    found = [audited(m.draw(n, rng), **settings).verdict for m in models for _ in range(draws)]
    name = f"{verdict} rate, overconfident by {gap}, {n} rows {settings or ''}"
    return measured(name, found.count(verdict) / len(found))


@pytest.mark.parametrize("name", HARD)
@pytest.mark.parametrize("n", [30, 100, 1000])
def test_interval_covers_in_hard_cases(name, n):
    missed = miss_rate(HARD[name], n, 2000, np.random.default_rng(n))
    assert 1 - measured(f"coverage, {name}, {n} rows", 1 - missed) <= at_most(0.05, 2000)


@pytest.mark.parametrize("n", [50, 200, 1000])
def test_interval_covers_on_every_real_log(real_logs, n):
    rng = np.random.default_rng(n)
    misses = [miss_rate(population, n, 200, rng) for population in real_populations(real_logs)]
    assert measured(f"mean coverage, real logs, {n} rows", 1 - np.mean(misses)) >= 0.95
    assert 1 - measured(f"least coverage, real logs, {n} rows", 1 - max(misses)) <= at_most(
        0.05, 200
    )


@pytest.mark.parametrize("n", [20, 100, 500, 5000])
def test_a_calibrated_model_rarely_fails(real_logs, n):
    assert verdict_rate("fail", real_populations(real_logs), n, 0) <= 0.05


def test_a_calibrated_model_passes_with_1000_rows(real_logs):
    assert verdict_rate("pass", real_populations(real_logs), 1000, 0) >= 0.90


def test_overconfidence_of_a_tenth_fails_with_500_rows(real_logs):
    assert verdict_rate("fail", real_populations(real_logs), 500, 0.10, draws=30) >= 0.55


@pytest.mark.parametrize("n", [100, 200, 300, 500, 1000, 5000])
def test_an_overconfident_model_rarely_passes(real_logs, n):
    assert verdict_rate("pass", real_populations(real_logs), n, 0.08) < 0.05


@pytest.mark.parametrize("n", [100, 200, 400])
def test_false_passes_at_low_risk(real_logs, n):
    """Low risk trades safety for labels: its promise starts at twice the limit."""
    assert verdict_rate("pass", real_populations(real_logs), n, 0.10, risk="low") < 0.05


@pytest.mark.parametrize("n", [50, 500])
def test_auroc_interval_covers(real_logs, n):
    rng, covered = np.random.default_rng(n), []
    for population in real_populations(real_logs):
        truth = auroc(population.tally).value
        samples = (population.draw(n, rng) for _ in range(60))
        found = filter(None, (auroc(sample) for sample in samples if len(sample.confidence) > 1))
        covered += [estimate.low <= truth <= estimate.high for estimate in found]
    assert measured(f"AUROC coverage, real logs, {n} rows", np.mean(covered)) >= 0.95


@pytest.mark.parametrize("accuracy", [0.5, 0.9, 0.98])
@pytest.mark.parametrize("n", [60, 600])
def test_a_flat_curve_is_rarely_called_falling(accuracy, n):
    rng, flat = np.random.default_rng(n), even(SPREAD, accuracy)
    called = [bool(audited(flat.draw(n, rng)).diagnosis.falling_curve) for _ in range(300)]
    assert np.mean(called) <= 0.05


def test_the_labels_asked_for_usually_settle_it():
    rng, settled = np.random.default_rng(0), []
    for gap in (0.0, 0.10):
        model = even([0.7, 0.8, 0.9, 0.95], 0).overconfident_by(gap)
        for _ in range(150):
            if needed := audited(model.draw(150, rng)).labels_needed:
                settled.append(audited(model.draw(150 + needed, rng)).verdict != "inconclusive")
    assert measured("settled by the labels asked for", np.mean(settled)) >= 0.6
