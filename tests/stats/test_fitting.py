import numpy as np
import pytest
from scipy.special import expit, logit
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LogisticRegression

from calibrant.stats.cross_validation import FOLDS, Folds
from calibrant.stats.fitting import FITS
from calibrant.stats.tally import Tally


def sample(seed, n=4000):
    rng = np.random.default_rng(seed)
    p = rng.integers(1, 20, n) / 20
    return p, rng.random(n) < expit(0.5 * logit(p) - 0.3)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("method", ["temperature", "platt"])
def test_logistic_maps(method, seed):
    p, y = sample(seed)
    soft = np.where(y, (y.sum() + 1) / (y.sum() + 2), 1 / ((~y).sum() + 2))
    model = LogisticRegression(C=1e12, fit_intercept=method == "platt", tol=1e-10)
    model.fit(np.tile(logit(p), 2)[:, None], np.repeat([1, 0], len(p)), np.append(soft, 1 - soft))
    expected = model.predict_proba(logit(p)[:, None])[:, 1]
    assert FITS[method](Tally.of(p, y))(p) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("seed", range(3))
def test_isotonic_map(seed):
    """Half a row each way moves a step of 200 rows by under 0.0025."""
    p, y = sample(seed)
    grid = np.linspace(0.05, 1, 96)
    expected = IsotonicRegression(out_of_bounds="clip").fit(p, y).predict(grid)
    assert FITS["isotonic"](Tally.of(p, y))(grid) == pytest.approx(expected, abs=0.003)
    assert FITS["isotonic"](Tally.of(p, y))(0.0) == 0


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
    fitted = FITS[method](Tally.of(p, y))
    corrected = fitted(np.linspace(0, 1, 50))
    assert fitted.is_sound()
    assert (np.diff([0, *corrected, 1]) >= 0).all()


def test_folds_add_up_to_their_tally():
    tally = Tally.of(*sample(0)).reweighted(np.linspace(1, 5, 19))
    whole = Folds.at_random(tally).tally(np.arange(FOLDS))
    assert np.array(whole.columns) == pytest.approx(np.array(tally.columns))
