import re

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import bayesift as bs
from benches import farms
from tests.farms import community

pytestmark = pytest.mark.filterwarnings("ignore:(of .* links, left out|left out .* unlabelled)")


class Case:
    def __init__(self, is_by_key):
        self.table, self.links = community(is_by_key=is_by_key)
        self.checked, self.rest = self.table[:1000], self.table[1000:]
        self.data = pl.concat([self.checked, self.rest.drop("fake")], how="diagonal")
        self.screener = bs.Screener.train(self.data, id="id", links=self.links)
        self.given = {"context": self.checked, "links": self.links}

    def scores(self, data=None, **given):
        return self.screener.score(self.rest if data is None else data, 3, **self.given | given)


@pytest.fixture(scope="module", params=[False, True], ids=["pairs", "keys"])
def case(request):
    return Case(request.param)


def test_links_help_and_training_promises_no_more(case):
    given = case.screener.evaluate(case.rest, **case.given).roc_auc
    assert given > bs.Screener.train(case.checked, id="id").evaluate(case.rest).roc_auc + 0.1
    assert given > case.screener.held_out.roc_auc - 0.02


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("name", "least"), [("tolokers", 0.825), ("yelpchi", 0.67)])
def test_public_graphs(real_data, name, least):
    assert farms.on_graph(name, 0, "with") >= least


def test_random_links_are_no_help_and_no_harm(case):
    links = case.links.with_columns(pl.first().shuffle(0))
    figures = bs.Screener.train(case.data, id="id", links=links).held_out
    plain = bs.Screener.train(case.checked, id="id").held_out
    assert figures.roc_auc == pytest.approx(plain.roc_auc, abs=0.01)


def test_labels_of_scored_rows_order_and_batches_change_no_score(case, small_batches, tmp_path):
    case.links.reverse().write_csv(path := tmp_path / "links.csv")
    flipped = case.rest.reverse().with_columns(~pl.col("fake"))
    scores = case.scores(flipped, links=[path, case.links[:50]], context=case.checked.reverse())
    assert_frame_equal(scores.reverse(), case.scores())


def test_an_account_in_both_tables_counts_once(case):
    assert_frame_equal(case.scores(context=case.data), case.scores())
    labels = case.checked["id", "fake"]
    assert_frame_equal(case.scores(case.table.drop("fake"), context=labels)[1000:], case.scores())


def test_the_reason_counts_checked_neighbours():
    case = Case(False)
    fakes, reals = (case.checked.filter(fake=one)["id"] for one in (True, False))
    account = case.rest[0].with_columns(id=pl.lit("new"))
    others = [*fakes[:9], *reals[:2], case.rest["id"][1], fakes[0], "new", "nobody", None]
    links = pl.DataFrame({"source": "new", "target": others})
    report = (
        "of 16 links, left out 2 with an unknown id or a blank, 1 to the same account, 1 repeated"
    )
    with pytest.warns(bs.BayesiftWarning, match=report):
        scores = case.scores(account, context=case.data, links=links)
    assert re.fullmatch(r"9 of 11 checked neighbours are fake \(\+\d\.\d+\)", scores["reason_1"][0])


def test_a_ban_list_gives_the_labels_of_neighbours(tmp_path):
    table, links = community(4000)
    banned = table.filter("fake")["id"][::2]
    (path := tmp_path / "banned.txt").write_text("\n".join(banned))
    data = table.drop("fake")
    screener = bs.Screener.train(data, id="id", banned=path, base_rate=0.25, links=links)
    scores = screener.score(data, 1, context=path, links=links)
    assert scores["reason_1"].str.contains(r"^\d+ of \d+ neighbours are banned").any()
    hidden = table.with_columns(scores["flagged"]).filter(~pl.col("id").is_in(banned.implode()))
    assert hidden.filter("fake")["flagged"].mean() > 5 * hidden.filter(fake=False)["flagged"].mean()


def test_what_is_missing_is_said(case):
    with pytest.raises(bs.InputError, match="would take every account for a loner"):
        case.scores(links=None)
    with pytest.warns(bs.BayesiftWarning, match="no neighbour has a known label"):
        case.scores(context=None)
    with pytest.warns(bs.BayesiftWarning, match="the context has no labels in 'fake'"):
        case.scores(context=case.checked.drop("fake"))
    with pytest.raises(bs.InputError, match="ids are matched as typed"):
        case.scores(links=case.links.with_columns(pl.first() + "?"))
    with pytest.raises(bs.InputError, match="but the model was trained on"):
        case.scores(links=community(is_by_key="source" in case.links)[1])
    with pytest.raises(bs.InputError, match="links have 'source' and 'target', or else"):
        case.scores(links=case.links.rename(lambda name: f"my_{name}"))


def test_a_saved_model_scores_alike_and_holds_no_id(case, tmp_path):
    case.screener.save(path := tmp_path / "model.json")
    assert_frame_equal(bs.load(path).score(case.rest, 3, **case.given), case.scores())
    assert "u0-" not in path.read_text()


def test_links_may_have_two_rows_of_headings(case, tmp_path):
    (path := tmp_path / "links.csv").write_text("Who,With\n" + case.links.write_csv())
    assert_frame_equal(case.scores(links=path), case.scores())


def test_the_names_of_an_id_a_key_and_a_text_are_no_patterns():
    table, links = community(600, is_by_key=True)

    def scores(id, key, text):
        data = pl.DataFrame({id: table["id"], text: table["id"], **table.drop("id").to_dict()})
        given = {"links": pl.DataFrame({id: links["id"], key: links["card"]})}
        screener = bs.Screener.train(data, id=id, kinds={text: "text"}, model="naive", **given)
        return screener.score(data, context=[], **given)["log_odds"].to_list()

    assert scores("^i.*$", "^k.*$", "*") == scores("id", "key", "text")
