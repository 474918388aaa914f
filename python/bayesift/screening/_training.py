"""Fitting and calibrating a screener's model, with figures from held-out folds."""

import numpy as np
from sklearn.base import clone
from sklearn.model_selection import StratifiedKFold

from bayesift._errors import InputError, warn
from bayesift._layout import Bins
from bayesift._scorer import Scorer
from bayesift._types import Floats, Indices, Mask
from bayesift.classifiers._naive_bayes import NaiveBayes
from bayesift.screening._calibration import fit_calibration
from bayesift.screening._spec import Spec
from bayesift.screening._training_data import TrainingData

FOLDS = 5
FEW_ACCOUNTS = 20


def train(data: TrainingData, spec: Spec) -> tuple[Scorer, Floats]:
    """The scorer, and each account's log-odds from a model that had not seen it."""
    features, is_fake = data.features, data.is_fake
    folds = _folds(is_fake)
    # Left to itself, the model takes a number with two values for a pair of categories.
    layouts: dict[str, str | Bins] = {
        values.name: "binned"
        for values in features
        if values.dtype.is_float() and not values.is_in([0.0, 1.0]).all()
    }
    layouts |= {
        name: feature.layout
        for name, feature in (spec.features or {}).items()
        if feature.layout is not None and name in features.columns
    }
    model = NaiveBayes(layouts, alpha=spec.alpha, missing="state")

    scores = np.empty(len(is_fake))
    for kept, held in folds:
        scores[held] = (
            clone(model).fit(features[kept], is_fake[kept]).decision_function(features[held])
        )
    scorer = model.fit(features, is_fake)._scorer
    if not spec.calibrate:
        return scorer, scores

    # A fold's figures must not rest on a calibration that has seen its labels.
    calibrated = np.empty_like(scores)
    for kept, held in folds:
        slope, intercept = fit_calibration(scores[kept], is_fake[kept])
        calibrated[held] = slope * scores[held] + intercept
    return scorer.rescaled(*fit_calibration(scores, is_fake)), calibrated


def _folds(is_fake: Mask) -> list[tuple[Indices, Indices]]:
    """The rows kept and the rows held out."""
    _check_class_sizes(int(is_fake.sum()), int((~is_fake).sum()))
    splitter = StratifiedKFold(min(FOLDS, *np.bincount(is_fake)), shuffle=True, random_state=0)
    return list(splitter.split(is_fake, is_fake))


def _check_class_sizes(fakes: int, reals: int) -> None:
    counts = f"the training data has {fakes:,} fake and {reals:,} real accounts"
    if min(fakes, reals) < 2:
        raise InputError(f"{counts}; holding some out needs at least 2 of each")
    if min(fakes, reals) < FEW_ACCOUNTS:
        warn(f"{counts}; with so few of one kind, the probabilities and figures are rough")
