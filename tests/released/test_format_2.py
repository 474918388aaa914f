"""What format 2 added opens whole. The files in format_2_features are never written again.

The accounts are simulated. Beside them stand the scores that release 0.2.0 gave.
"""

import json
from pathlib import Path

import polars as pl
import pytest
from numpy.testing import assert_allclose

import bayesift as bs

FOLDER = Path(__file__).with_name("format_2_features")
# Each screener, with its file of links.
SCREENERS = {"texts": None, "groups": None, "pairs": "pairs.csv", "keys": "keys.csv"}
NUMBERS = ["followers", "following", "posts"]


def opened(name, folder):
    """As it was saved, and saved once more."""
    bs.load(FOLDER / name).save(folder / "again.json")
    return bs.load(FOLDER / name), bs.load(folder / "again.json")


def scores(screener, links):
    neighbours = {"links": FOLDER / links, "context": FOLDER / "checked.csv"} if links else {}
    return screener.score(FOLDER / "accounts.csv", as_of="2025-02-01", **neighbours)


@pytest.mark.filterwarnings("ignore::bayesift.BayesiftWarning")
@pytest.mark.parametrize(("name", "links"), SCREENERS.items())
def test_a_screener_gives_the_scores_that_it_gave(name, links, tmp_path):
    expected = pl.read_csv(FOLDER / f"scores-{name}.csv")
    figures = json.loads((FOLDER / "answers.json").read_text())[name]
    for screener in opened(f"Screener-{name}.json", tmp_path):
        found = scores(screener, links)
        assert_allclose(found["log_odds"], expected["log_odds"], rtol=1e-12)
        assert found["flagged"].equals(expected["flagged"])
        periods = [period.roc_auc for period in screener.held_out_by_period]
        assert_allclose(
            [screener.held_out.log_loss, screener.decision.base_rate, *periods], figures
        )


def test_every_sort_of_feature_has_a_file():
    files = (json.loads((FOLDER / f"Screener-{name}.json").read_text()) for name in SCREENERS)
    features = [one for file in files for one in file["model"]["preparation"]["features"]]
    assert {one["sort"] for one in features} == {
        *("column", "age", "expression", "ratio", "text"),
        *("group", "degree", "neighbours", "fake share"),
    }
    styles = {one["style"] for one in features if one["sort"] == "text"}
    assert styles == {"characters", "words", "hosts", "whole"}


def test_noisy_nodes_and_ratios_give_the_answers_that_they_gave(tmp_path):
    answers = json.loads((FOLDER / "answers.json").read_text())
    for net in opened("BayesianNetwork-noisy.json", tmp_path):
        found = [p for one in net.marginals({"rash": 1}).values() for p in one.values()]
        assert_allclose(found, answers["noisy"], rtol=1e-12)
    counts = pl.read_csv(FOLDER / "accounts.csv")[NUMBERS]
    for model in opened("WeightedBayes-ratios.json", tmp_path):
        assert model.ratios_
        assert_allclose(model.predict_proba(counts)[:, 1], answers["ratios"], rtol=1e-9)
