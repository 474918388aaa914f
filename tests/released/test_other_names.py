"""Names that programs of release 0.2.0 rely on, and that no signature shows."""

import polars as pl

import bayesift as bs
from bayesift.screening.training._spec import FeatureSpec, Spec


def test_the_fields_of_errors():
    assert vars(bs.BayesiftError()).keys() >= {"file", "line", "row", "column", "value"}


def test_the_keys_of_a_spec():
    assert Spec.model_fields.keys() >= {
        *("label", "positive", "id", "model", "alpha", "calibrate", "ignore", "kinds", "features"),
        *("labels", "banned", "verdicts", "base_rate", "as_of_column", "time", "groups", "links"),
    }
    assert FeatureSpec.model_fields.keys() >= {"expr", "kind", "bins"}


def test_the_columns_of_results():
    checked = pl.DataFrame({"posts": [0, 0, 0, 5, 7, 9] * 50, "fake": [1, 1, 0, 0, 0, 0] * 50})
    screener = bs.Screener.train(checked)
    queue = pl.DataFrame(screener.score_stream(checked, reasons=1, top=2, sample=2))
    assert queue.columns == ["row", "probability", "log_odds", "flagged", "reason_1", "sampled"]
    assert len(screener.history()) == 0
    strengths = bs.edge_strengths(checked, 2, progress=False)
    assert strengths.columns == ["a", "b", "strength", "direction"]
