import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from tables import simulate

from markersift.learners.lda import fit_lda
from markersift.learners.logistic import Multinomial, design_of
from markersift.preprocess import choose_log_offset, fit_preprocessor
from markersift.stats.probabilities import softmax


@pytest.mark.parametrize(("classes", "p"), [(3, 5), (12, 30)])
def test_multinomial_agrees_with_scikit_learn(classes, p):
    data = simulate(n=600, p=p, classes=classes, markers=p, effect=1)
    problem = Multinomial(design_of(data.X.T), data.y, np.ones(600), 2.0)
    coef, _, converged = problem.minimise(np.zeros((classes, p + 1)), 500, 1e-10)
    theirs = LogisticRegression(C=0.5, tol=1e-10, max_iter=5000).fit(data.X, data.y)
    assert converged
    np.testing.assert_allclose(problem.loss(coef)[1].T, theirs.predict_proba(data.X), atol=1e-3)


def test_multinomial_says_when_it_has_not_converged():
    data = simulate(p=5, markers=5)
    assert not Multinomial(design_of(data.X.T), data.y, np.ones(60), 0.1).minimise(
        np.zeros((2, 6)), 1, 1e-10
    )[2]


def test_lda_approaches_scikit_learn_as_samples_grow():
    data = simulate(n=9000, p=4, classes=3, markers=3, effect=1)
    X = data.X + data.X[:, :1]
    theirs = LinearDiscriminantAnalysis().fit(X, data.y).predict_proba(X)
    assert np.abs(softmax(fit_lda(X, data.y, 3).log_likelihoods(X)) - theirs).mean() < 0.01


@pytest.mark.parametrize(
    ("make", "logged"),
    [
        (lambda z: z, False),
        (lambda z: 100 * z + 1000, False),
        (lambda z: np.maximum(3 * z, 0), False),
        (lambda z: np.floor(np.exp(2 * z + 3)), True),
        (lambda z: np.exp(3 * z - 12), True),
        (lambda z: np.exp(2 * z + 4) - 30, True),
    ],
)
def test_log_is_taken_where_values_call_for_it(make, logged):
    assert (choose_log_offset(make(simulate().X), "auto") is not None) == logged


def test_preprocessing_drops_unusable_columns_and_imputes_the_training_mean():
    X = simulate(n=20, p=4).X
    X[:, 0], X[:15, 1], X[3, 2] = 0.1, np.nan, np.nan
    preprocessor, Z = fit_preprocessor(X, "no")
    assert preprocessor.kept.tolist() == [2, 3]
    assert Z[3, 0] == 0
    np.testing.assert_allclose([Z.mean(axis=0), Z.std(axis=0)], [[0, 0], [1, 1]], atol=1e-12)
    np.testing.assert_allclose(preprocessor.apply(X), Z, atol=1e-14)
