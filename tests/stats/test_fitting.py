import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import expit, logit
from sklearn.isotonic import IsotonicRegression

from calibrant.stats.cross_validation import FOLDS, Folds
from calibrant.stats.fitting import FITS, Tallies
from calibrant.stats.tally import Tally


def sample(seed, n=4000):
    rng = np.random.default_rng(seed)
    p = rng.integers(1, 20, n) / 20
    return p, rng.random(n) < expit(0.5 * logit(p) - 0.3)


def fit(method, p, y):
    tally = Tally.of(p, y)
    [fitted] = FITS[method](Tallies(*np.array(tally.columns)[:, None], tally.confidence))
    return fitted


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("method", ["temperature", "platt"])
def test_logistic_maps(method, seed):
    p, y = sample(seed)
    soft = np.where(y, (y.sum() + 1) / (y.sum() + 2), 1 / ((~y).sum() + 2))
    with_intercept = method == "platt"

    def predicted(weights):
        return expit(weights[0] * logit(p) + weights[1] * with_intercept)

    def loss(weights):
        return -np.mean(
            soft * np.log(predicted(weights)) + (1 - soft) * np.log1p(-predicted(weights))
        )

    best = minimize(loss, [1, 0], method="Nelder-Mead", options={"xatol": 1e-8, "fatol": 1e-14})
    expected = predicted(best.x)
    assert fit(method, p, y)(p) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("seed", range(3))
def test_isotonic_map(seed):
    """Half a row each way moves a step of 200 rows by under 0.0025."""
    p, y = sample(seed)
    grid = np.linspace(0.05, 1, 96)
    expected = IsotonicRegression(out_of_bounds="clip").fit(p, y).predict(grid)
    assert fit("isotonic", p, y)(grid) == pytest.approx(expected, abs=0.003)
    assert fit("isotonic", p, y)(0.0) == 0


@pytest.mark.parametrize("method", FITS)
@pytest.mark.parametrize(
    ("p", "y"),
    [
        ([0.9] * 4, [1, 1, 1, 1]),
        ([0.5] * 4, [1, 0, 1, 1]),
        ([0.0, 0.0, 1.0, 1.0], [0, 0, 1, 1]),
        ([0.2, 0.2, 0.9, 0.9], [1, 1, 0, 0]),
        ([1e-300, 0.5, 1 - 1e-16, 1.0], [0, 1, 0, 1]),
    ],
)
def test_degenerate_logs_give_sound_maps(method, p, y):
    fitted = fit(method, p, y)
    corrected = fitted(np.linspace(0, 1, 50))
    assert fitted.is_sound()
    assert (np.diff([0, *corrected, 1]) >= 0).all()


def test_folds_add_up_to_their_tally():
    tally = Tally.of(*sample(0)).reweighted(np.linspace(1, 5, 19))
    whole = Folds.at_random(tally).tallies(np.ones((1, FOLDS)))
    assert np.array(whole.columns)[:, 0] == pytest.approx(np.array(tally.columns))


@pytest.mark.parametrize("method", FITS)
def test_maps_fitted_side_by_side_are_those_fitted_alone(method):
    p, y = sample(0)
    grid = np.unique(p)
    parts = [(p, y), (p, ~y), (p[p > 0.5], y[p > 0.5]), (p[:9], y[:9] | True)]
    counts = [
        [
            np.bincount(grid.searchsorted(own[right == outcome]), minlength=19)
            for own, right in parts
        ]
        for outcome in (True, False)
    ]
    together = FITS[method](Tallies(*np.array(counts * 2, float), grid))
    for fitted, part in zip(together, parts, strict=True):
        assert fitted(grid) == pytest.approx(fit(method, *part)(grid))
