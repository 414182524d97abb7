import numpy as np
import pytest
from scipy import stats

from markersift.stats.intervals import wilson
from markersift.stats.pooling import as_logit, false_discovery_rates, pool


@pytest.mark.parametrize("between", [0.0, 0.05, 3.0])
def test_pooling_agrees_with_pymare(between):
    pymare = pytest.importorskip("pymare")
    rng = np.random.default_rng(1)
    variances = rng.uniform(0.1, 0.5, 6)
    effects = 0.4 + between * rng.normal(size=6)
    oracle = pymare.meta_regression(effects, variances, method="DL", small_sample_correction="wald")
    ours, theirs = pool(effects, variances), oracle.get_fe_stats()
    assert (ours.tau2 > 0) == (between == 3)
    assert ours.tau2 == pytest.approx(np.ravel(oracle.tau2)[0], abs=1e-9)
    expected = [theirs[name].item() for name in ("est", "ci_l", "ci_u", "p")]
    assert [*ours.interval, ours.p] == pytest.approx(expected, abs=1e-9)
    spread = {name: np.ravel(value)[0] for name, value in oracle.get_heterogeneity_stats().items()}
    assert [ours.q, ours.heterogeneity_p] == pytest.approx([spread["Q"], spread["p(Q)"]], abs=1e-9)
    assert 100 * ours.i2 == pytest.approx(spread["I^2"])


@pytest.mark.parametrize(("hits", "misses", "added"), [(30, 10, 0), (3, 9, 0), (12, 0, 0.5), (0, 7, 0.5)])
def test_a_proportion_has_the_textbook_logit(hits, misses, added):
    share = wilson(hits / (hits + misses), hits + misses)
    hits, misses = hits + added, misses + added
    assert as_logit(share) == pytest.approx((np.log(hits / misses), 1 / hits + 1 / misses))


def test_false_discovery_rates_agree_with_scipy():
    p = np.random.default_rng(0).random(20) ** 3
    rates = false_discovery_rates(np.r_[np.nan, p])
    assert np.isnan(rates[0])
    assert rates[1:] == pytest.approx(stats.false_discovery_control(p))
