"""Held-out accuracy of GaussianBayes on scikit-learn's small tables, with 8 rows a class."""

import warnings

import numpy as np
from sklearn import datasets
from sklearn.base import clone

import bayesift as bs

TABLES = ("wine", "iris", "breast_cancer", "digits")
MODELS = {
    "`ml`, full": bs.GaussianBayes(),
    "`ml`, diagonal": bs.GaussianBayes("diagonal"),
    "`ml`, full, Ledoit-Wolf": bs.GaussianBayes(shrinkage="ledoit-wolf"),
    "`bayes`, full": bs.GaussianBayes(estimation="bayes"),
    "`bayes`, tied": bs.GaussianBayes("tied", "bayes"),
}


def accuracy(model: bs.GaussianBayes, table: str) -> float:
    """The mean over 20 draws of the training rows."""
    X, y = getattr(datasets, f"load_{table}")(return_X_y=True)
    scores = []
    for random in map(np.random.default_rng, range(20)):
        drawn = [random.choice(np.flatnonzero(y == k), 8, replace=False) for k in np.unique(y)]
        is_drawn = np.isin(range(len(y)), drawn)
        scores.append(clone(model).fit(X[is_drawn], y[is_drawn]).score(X[~is_drawn], y[~is_drawn]))
    return float(np.mean(scores))


if __name__ == "__main__":
    warnings.simplefilter("ignore", bs.BayesiftWarning)
    print(f"| Model | {' | '.join(TABLES)} |\n|---|{'--:|' * len(TABLES)}")
    for title, model in MODELS.items():
        print(f"| {title} | {' | '.join(f'{accuracy(model, name):.1%}' for name in TABLES)} |")
