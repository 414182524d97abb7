import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks
from tables import as_frame, simulate

from markersift import EnsembleSelector, InputError, SVMRFESelector

QUICK = [EnsembleSelector(2, trees=3, folds=2), SVMRFESelector(2, folds=2, internal_folds=2)]


@parametrize_with_checks(QUICK)
def test_scikit_learn_contract(estimator, check):
    check(estimator)


@pytest.mark.parametrize("selector", [EnsembleSelector(3, trees=10), SVMRFESelector(3, folds=3, n_jobs=2)])
def test_pipeline_keeps_names(selector):
    X = as_frame(simulate(p=30, markers=3, effect=3))
    y = X.pop("class")
    pipeline = make_pipeline(selector, LogisticRegression()).set_output(transform="pandas").fit(X, y)
    assert list(pipeline[-1].feature_names_in_) == ["x27", "x28", "x29"]
    assert sorted(selector.table_["feature"][:3]) == ["x27", "x28", "x29"]
    assert cross_val_score(pipeline, X, y, cv=2).mean() > 0.9


def test_any_estimator_can_vote():
    data = simulate(p=20, markers=1, effect=5)
    own = {
        "stump": (DecisionTreeClassifier(max_depth=1), lambda tree: tree.feature_importances_),
        "ridge": "ridge",
    }
    selector = EnsembleSelector(1, classifiers=own, top=2, folds=4).fit(data.X, data.y)
    assert np.flatnonzero(selector.get_support()).tolist() == [19]
    assert selector.table_["votes_stump"].tolist() == [1] + [0] * 19
    with pytest.raises(InputError, match="pair"):
        EnsembleSelector(classifiers=[LogisticRegression()]).fit(data.X, data.y)
