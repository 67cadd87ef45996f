import numpy as np
import pytest
from scipy.optimize import isotonic_regression

from calibrant.stats.isotonic import rising_blocks, rising_fit


@pytest.mark.parametrize("size", [1, 2, 11, 2000])
def test_it_agrees_with_scipy(size):
    rng = np.random.default_rng(size)
    for slope in (-1, 0, 0.3, 5):
        means, weights = rng.random(size) + np.linspace(0, slope, size), rng.exponential(size=size)
        expected = isotonic_regression(means, weights=weights)
        assert rising_fit(means * weights, weights) == pytest.approx(expected.x)
        assert rising_blocks(means * weights, weights)[0].tolist() == expected.blocks.tolist()
