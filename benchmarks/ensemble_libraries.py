"""The eight classifiers as other libraries offer them, each on one thread.

Settings that the method does not fix are the library's defaults, except for LightGBM's 63 bins, which
make it faster. LightGBM and XGBoost then stop splitting sooner than scikit-learn does, which favours them.
"""

import warnings

import numpy as np
from sklearn import ensemble, linear_model, svm
from sklearn.exceptions import ConvergenceWarning

from markersift.learners.estimator import coefficients, split_counts
from markersift.preprocess import fit_preprocessor

TREE_LEARNERS = ("bagging", "random-forest", "gradient-boosting")

warnings.simplefilter("ignore", ConvergenceWarning)
warnings.filterwarnings("ignore", "X does not have valid feature names")


def scikit_learn(trees):
    """Each name with its estimator and importance function."""
    return {
        "bagging": (ensemble.BaggingClassifier(n_estimators=trees), split_counts),
        "random-forest": (ensemble.RandomForestClassifier(trees), split_counts),
        "gradient-boosting": (ensemble.GradientBoostingClassifier(n_estimators=trees), split_counts),
        "logistic": (linear_model.LogisticRegression(), coefficients),
        "passive-aggressive": (
            linear_model.SGDClassifier(penalty=None, learning_rate="pa1", eta0=1.0),
            coefficients,
        ),
        "ridge": (linear_model.RidgeClassifier(), coefficients),
        "sgd": (linear_model.SGDClassifier(), coefficients),
        "svc": (svm.SVC(kernel="linear"), coefficients),
    }


def lightgbm(trees):
    from lightgbm import LGBMClassifier

    return LGBMClassifier(n_estimators=trees, max_depth=3, num_leaves=8, max_bin=63, n_jobs=1, verbose=-1)


def fastest_candidates(name, trees):
    """The libraries that can be the fastest for a classifier, each with its estimator."""
    from sklearnex.ensemble import RandomForestClassifier
    from xgboost import XGBClassifier

    if name == "gradient-boosting":
        xgboost = XGBClassifier(n_estimators=trees, max_depth=3, learning_rate=0.1, max_bin=63, n_jobs=1)
        return {"LightGBM": lightgbm(trees), "XGBoost": xgboost}
    if name in TREE_LEARNERS:
        drawn = None if name == "bagging" else "sqrt"
        return {"intelex": RandomForestClassifier(trees, max_features=drawn, n_jobs=1)}
    return {"scikit-learn": scikit_learn(trees)[name][0]}


def z_scored(data, split):
    """A fold's training and test rows, preprocessed as the ensemble does it."""
    preprocessor, train = fit_preprocessor(data.X, "auto", split.train, np.float32)
    return train, preprocessor.apply(data.X[split.test]).astype(np.float32)
