"""Accuracy, precision and the other figures of scores against labels."""

import numpy as np

from bayesift._base._types import Floats, Mask
from bayesift.screening._odds import log_losses
from bayesift.screening._results import Evaluation


def evaluate(
    log_odds: Floats, is_fake: Mask, cut: float = 0.0, weights: Floats | None = None
) -> Evaluation:
    """With the accounts above the log-odds `cut` flagged. One may stand for `weights` accounts."""
    # Imported here so that scoring never waits for scikit-learn.
    from sklearn.metrics import average_precision_score, roc_auc_score

    flags, losses = log_odds > cut, log_losses(log_odds, is_fake)
    each = np.ones(len(flags)) if weights is None else weights
    fakes, flagged, caught = (round(each[mask].sum()) for mask in (is_fake, flags, is_fake & flags))
    return Evaluation(
        rows=round(each.sum()),
        fakes=fakes,
        flagged=flagged,
        accuracy=float(np.average(flags == is_fake, weights=weights)),
        precision=caught / flagged if flagged else None,
        recall=caught / fakes,
        roc_auc=float(roc_auc_score(is_fake, log_odds, sample_weight=weights)),
        average_precision=float(average_precision_score(is_fake, log_odds, sample_weight=weights)),
        log_loss=float(np.average(losses, weights=weights)),
    )
