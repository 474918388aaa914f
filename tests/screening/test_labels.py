"""Labels that are joined by id, blank, or of more than two values."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import bayesift as bs
from bayesift import reference
from bayesift._tables import _row_sample
from bayesift.screening.labels._id_lists import listed_ids
from bayesift.screening.labels._ids import Ids
from bayesift.screening.trained._label_column import LabelColumn
from tests.accounts import checked_accounts

ACCOUNTS = checked_accounts(900)
CHECKED, EXPORT = ACCOUNTS[::3], ACCOUNTS.drop("fake")
LABELS = CHECKED["account", "fake"]


def content(screener):
    return screener._model.to_json()


@pytest.fixture(scope="module")
def expected():
    return content(bs.Screener.train(CHECKED, id="account"))


@pytest.mark.parametrize("suffix", ["csv", "parquet", "jsonl"])
def test_joined_labels_give_the_model_of_a_labelled_table(expected, tmp_path, suffix):
    writer = {"jsonl": "write_ndjson"}.get(suffix, f"write_{suffix}")
    getattr(EXPORT, writer)(data := tmp_path / f"export.{suffix}")
    LABELS.reverse().rename({"fake": " FAKE"}).write_csv(labels := tmp_path / "labels.csv")
    assert content(bs.Screener.train(data, id="account", labels=labels)) == expected


def test_a_streamed_export_gives_the_same_scores(monkeypatch, small_batches):
    whole = bs.Screener.train(CHECKED, id="account")
    monkeypatch.setattr(_row_sample, "MOST_ROWS", 400)
    streamed = bs.Screener.train(EXPORT, id="account", labels=LABELS)
    assert dict(streamed.held_out) == pytest.approx(dict(whole.held_out))
    assert streamed.score(EXPORT)["log_odds"].to_numpy() == pytest.approx(
        whole.score(EXPORT)["log_odds"].to_numpy()
    )


def test_a_joined_label_wins_and_the_others_stay(expected):
    data = CHECKED.with_columns(fake=pl.when(pl.int_range(300) < 50).then(1).otherwise("fake"))
    labels = [LABELS[:50].with_columns(fake=0), LABELS[:50]]
    assert content(bs.Screener.train(data, id="account", labels=labels)) == expected


def test_a_spec_names_its_tables_from_its_own_folder(expected, tmp_path):
    LABELS.write_csv(tmp_path / "labels.csv")
    (tmp_path / "spec.toml").write_text('id = "account"\nlabels = "labels.csv"')
    assert content(bs.Screener.train(EXPORT, spec=tmp_path / "spec.toml")) == expected
    with pytest.raises(bs.InputError, match="is also an input"):
        bs.Screener.train(EXPORT, spec=tmp_path / "spec.toml", rejects=tmp_path / "labels.csv")


def test_ids_that_match_no_account_are_named(expected):
    strangers = pl.DataFrame({"account": ["7", "gone"], "fake": [1, 0]})
    with pytest.warns(bs.BayesiftWarning, match="2 of the 302 labels: '7', 'gone'"):
        screener = bs.Screener.train(EXPORT, id="account", labels=[LABELS, strangers])
    assert content(screener) == expected
    with pytest.raises(bs.InputError, match="no account has the account of 2 of the 2 labels"):
        bs.Screener.train(EXPORT, id="account", labels=strangers)


@pytest.mark.parametrize("most_rows", [400, 10_000])
def test_a_blank_label_is_unlabelled_and_supersedes_nothing(monkeypatch, most_rows, tmp_path):
    monkeypatch.setattr(_row_sample, "MOST_ROWS", most_rows)
    blanks = ACCOUNTS.with_columns(fake=pl.Series(["", "NA", " "] * 300), followers=pl.lit("?!"))
    pl.concat([CHECKED, blanks], how="vertical_relaxed").write_csv(tmp_path / "a.csv")
    with pytest.warns(bs.BayesiftWarning, match="left out 900 rows as unlabelled"):
        screener = bs.Screener.train(tmp_path / "a.csv", id="account")
    assert (screener.held_out.rows, screener.held_out.fakes) == (300, CHECKED["fake"].sum())


def test_a_malformed_row_is_not_taken_for_an_unlabelled_one(tmp_path):
    (tmp_path / "a.csv").write_text(EXPORT.write_csv() + "1,2,3,4,5,6,7,8,9\n")
    with pytest.raises(bs.InputError, match="line 902"):
        bs.Screener.train(tmp_path / "a.csv", id="account", labels=LABELS)


def test_ones_and_blanks_are_given_both_readings():
    table = ACCOUNTS.with_columns(fake=pl.when(fake=1).then(1))
    with pytest.raises(bs.InputError, match=r"only '1' and blanks.*write 0 there.*--banned"):
        bs.Screener.train(table)


def test_with_a_positive_label_every_other_is_real(tmp_path):
    others = pl.Series(["human", "brand"] * 450)
    table = ACCOUNTS.with_columns(fake=pl.when(fake=1).then(pl.lit("Spam")).otherwise(others))
    bs.Screener.train(table[:600], id="account", positive="spam").save(tmp_path / "model.json")
    later = table[600:].with_columns(pl.col("fake").replace("brand", "pet"))
    figures = bs.load(tmp_path / "model.json").evaluate(later)
    assert (figures.rows, figures.fakes) == (300, ACCOUNTS["fake"][600:].sum())


@pytest.mark.parametrize("ids", [["8.41E+17"] * 900, ["8,41E+17"] * 900, [8.41e17] * 900])
def test_rounded_ids_are_refused_wherever_they_are(screener, ids):
    rounded = ACCOUNTS.with_columns(account=pl.Series(ids))
    for call in (
        lambda: bs.Screener.train(rounded, id="account"),
        lambda: bs.Screener.train(EXPORT, id="account", labels=rounded),
        lambda: bs.Screener.train(rounded, id="account", labels=LABELS),
        lambda: bs.Screener.train(EXPORT, id="account", banned=rounded.drop("fake")),
        lambda: screener.score(EXPORT, skip=rounded),
    ):
        with pytest.raises(bs.InputError, match=r"'account' holds ids such as '8.41.*rounded"):
            call()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"labels": LABELS}, "joined by id; name that column with --id"),
        ({"id": "account", "labels": LABELS["account",]}, "no column 'fake'.*--banned"),
        ({"id": "account", "labels": LABELS, "banned": ["0007"]}, "not both"),
        ({"id": "account", "labels": LABELS.with_columns(account=None)}, "belongs to no account"),
        ({"id": "account", "banned": []}, "has no ids"),
        ({"id": "account", "banned": "absent.txt"}, "absent.txt"),
    ],
)
def test_bad_labels_are_explained(options, message):
    with pytest.raises(bs.InputError, match=message):
        bs.Screener.train(EXPORT, **options)


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("007\n8\n\nu9\n", ["007", "8", "u9"]),
        ("\ufeff007\r\n", ["007"]),
        ("Account\n007\n", ["007"]),
        ("007,,\n8,,\n", ["007", "8"]),
        ("user_id\n007\n", ["007"]),
        ("david\nsid\n", ["david", "sid"]),
        ("when,account\n2026-01-01,007\n", ["007"]),
    ],
)
def test_a_list_of_ids_may_lack_a_header(tmp_path, text, ids):
    (tmp_path / "banned.txt").write_text(text, newline="")
    assert listed_ids(tmp_path / "banned.txt", "account", {}).to_list() == ids


@pytest.mark.parametrize(
    "ids", [[7, 8], ("7", "8"), {7, 8}, np.array([7.0, 8]), pd.Series([7, None, 8]), range(7, 9)]
)
def test_ids_may_be_given_as_they_are(ids):
    assert sorted(listed_ids(ids, "account", {})) == ["7", "8"]


@given(st.lists(st.from_regex(r"u[a-z0-9é字]{0,30}", fullmatch=True), min_size=1))
def test_the_hashes_of_ids_match_the_reference(names):
    assert_array_equal(Ids.of(pl.Series(names)).hashes, reference.hash_names(names))


@pytest.mark.filterwarnings("ignore:`update` is considered unstable")
def test_evaluate_joins_labels_and_lets_a_later_verdict_win(screener, tmp_path):
    fresh = checked_accounts(400, seed=1).with_columns(account="n" + pl.col("account"))
    appeals = fresh.filter(fake=1)[:30].with_columns(fake=pl.lit(0, pl.Int64))
    final = fresh.update(appeals, on="account")
    expected = screener.evaluate(final, report=tmp_path / "a.html")
    with pytest.warns(bs.BayesiftWarning, match="30 rows gave way"):
        found = screener.evaluate([fresh, appeals], report=tmp_path / "b.html")
    assert dict(found) == pytest.approx(dict(expected))
    pages = [(tmp_path / name).read_text().partition("<dl")[2] for name in ("a.html", "b.html")]
    assert pages[0] == pages[1]
    assert screener.evaluate(fresh.drop("fake"), labels=final["account", "fake"]) == expected


def test_evaluate_knows_trained_accounts_by_id(screener, accounts):
    later = accounts.with_columns(pl.col("followers") + 1)
    with pytest.warns(bs.BayesiftWarning, match="this is the training data"):
        screener.evaluate(later)
    assert screener.evaluate(later.drop("account")).rows == len(accounts)


@pytest.mark.parametrize("form", ["{}E+00", "{}.00E+00", "{},0e0"])
def test_labels_may_be_in_scientific_format(expected, form):
    labels = LABELS.with_columns(fake=pl.format(form, pl.col("fake").cast(int)))
    assert content(bs.Screener.train(EXPORT, id="account", labels=labels)) == expected


def test_a_positive_label_that_was_saved_with_its_exponent_still_marks_fakes():
    marks = LabelColumn("fake", "1e+00", None).marks(pl.Series(["1E+00", "0E+00"]))
    assert marks.to_list() == [True, False]


@pytest.mark.parametrize(
    ("option", "label", "message"),
    [
        ("labels", "spam", "line 2.*--positive"),
        ("verdicts", "spam", "line 2.*--positive"),
        ("labels", "1", "one class only"),
        ("labels", "", "no labels"),
    ],
)
def test_a_fault_in_labels_names_their_own_file(tmp_path, option, label, message):
    LABELS.with_columns(fake=pl.lit(label)).write_csv(path := tmp_path / "checked.csv")
    with pytest.raises(bs.InputError, match=rf"checked\.csv.*{message}") as caught:
        bs.Screener.train(EXPORT, id="account", **{option: path})
    assert caught.value.file == str(path)


@pytest.mark.parametrize("role", ["time", "as_of_column"])
def test_a_date_that_is_named_like_a_pattern_is_refused(role):
    dated = ACCOUNTS.with_columns(pl.lit("2026-01-01").alias("^a$"))
    with pytest.raises(bs.InputError, match="for a pattern; rename it"):
        bs.Screener.train(dated, id="account", **{role: "^a$"})
