import json
import re
from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import bayesift as bs
from bayesift._base import _limits
from bayesift._tables import _row_sample
from benches import farms
from tests.farms import GROUPED, community, signups

pytestmark = pytest.mark.filterwarnings("ignore:.*(drift|did worse)")
EARLIER, LATER = signups()
HOUR = "signup_ip subnet in the hour before"


@pytest.fixture(scope="module")
def grouped():
    return bs.Screener.train(EARLIER, **GROUPED)


def like_first(size, **columns):
    """Accounts that differ only in these columns, and in their ids and devices."""
    names = pl.format("x{}", pl.int_range(size))
    rows = LATER[[0] * size].with_columns(account_id=names, device_id=names)
    return rows.with_columns(**{name: pl.Series(cells) for name, cells in columns.items()})


def minutes(numbers):
    return [LATER["created_at"][0] + timedelta(minutes=number) for number in numbers]


@pytest.mark.filterwarnings("ignore::bayesift.BayesiftWarning")
def test_a_group_of_numbers_beside_links_is_saved_whole(tmp_path):
    accounts, links = community(600)
    accounts = accounts.with_columns(at=pl.int_range(600) + 1.7e9, device=pl.col("posts") * 1.5)
    screener = bs.Screener.train(accounts, id="id", time="at", groups=["device"], links=links)
    screener.save(tmp_path / "model.json")
    again = bs.load(tmp_path / "model.json")
    assert again.score(accounts, links=links).equals(screener.score(accounts, links=links))


def test_groups_catch_the_farms_that_own_columns_miss(grouped):
    with pytest.warns(bs.BayesiftWarning, match="try --group signup_ip.* --time created_at"):
        plain = bs.Screener.train(EARLIER, id="account_id", time="created_at")
    gain = grouped.evaluate(LATER, context=EARLIER).average_precision
    assert gain > plain.evaluate(LATER).average_precision + 0.1


@pytest.mark.filterwarnings("ignore")
def test_the_fifth_week_of_simulated_sign_ups(real_data):
    assert farms.fifth_week(farms.GROUPS)["average precision"] >= 0.94


@pytest.mark.filterwarnings("ignore:some accounts share")
def test_random_keys_are_dropped():
    table = EARLIER.with_columns(pl.col("signup_ip", "device_id").shuffle(0))
    screener = bs.Screener.train(table, **GROUPED)
    assert screener.features == bs.Screener.train(table, **GROUPED | {"groups": None}).features
    assert {"signup_ip", "device_id"} <= screener.left_out.keys()


def test_order_batches_later_arrivals_and_labels_change_no_score(grouped, small_batches, tmp_path):
    whole = grouped.score(pl.concat([EARLIER, LATER]), 2, context=[])[len(EARLIER) :][:900]
    shuffled = LATER[:900].sample(fraction=1, shuffle=True, seed=0).with_columns(fake=1)
    shuffled.write_ndjson(path := tmp_path / "night.jsonl")
    # The context overlaps the data, and goes on after it.
    scores = grouped.score(path, 2, context=[LATER[500:].reverse(), EARLIER])
    assert_frame_equal(scores.sort("account_id"), whole)


def test_without_ids_an_account_in_both_tables_counts_once():
    screener = bs.Screener.train(EARLIER.drop("account_id"), **GROUPED | {"id": None})
    expected = screener.score(LATER, context=EARLIER)
    assert_frame_equal(screener.score(LATER, context=[EARLIER, LATER[:700]]), expected)


@pytest.mark.parametrize(
    ("ips", "key"),
    [
        ([f"240.12.7.{n}" for n in range(39)], "240.12.7.0/24"),
        ([f"2001:DB8:0:7::{n:x}" for n in range(39)], "2001:db8:0:7::/64"),
    ],
)
def test_a_farm_is_named_in_reasons_and_in_the_summary(grouped, tmp_path, ips, key):
    farm = like_first(39, signup_ip=ips, created_at=minutes(np.arange(39) / 4))
    reasons = grouped.score(farm, 1, context=[])["reason_1"]
    assert re.fullmatch(rf"38 accounts from {key} in the .* before \(\+\d\.\d+\)", reasons[-1])
    run = grouped.score_file([farm, LATER], tmp_path / "scores.csv", context=EARLIER)
    flagged = pl.read_csv(tmp_path / "scores.csv", infer_schema=False)[:39].filter(flagged="true")
    (group,) = (one for one in run.groups if one.key == key)
    assert (group.column, group.size, group.flagged) == ("signup_ip subnet", 39, len(flagged))
    assert [group.first, group.last] == [f"{one:%Y-%m-%dT%H:%M:%SZ}" for one in minutes([0, 9.5])]
    assert [one.flagged for one in run.groups] == sorted(x.flagged for x in run.groups)[::-1]


def test_blank_keys_and_times_join_no_group(grouped):
    ips, times = [None, "", "NA"] * 10 + ["240.1.1.1"] * 30, minutes(range(30)) + [None] * 30
    scores = grouped.score(like_first(60, signup_ip=ips, created_at=times), context=[])["log_odds"]
    assert scores[:30].n_unique() == scores[30:].n_unique() == 1


def test_a_missing_context_is_said(grouped):
    with pytest.warns(bs.BayesiftWarning, match="no earlier account is counted in any group"):
        grouped.score(LATER)
    with pytest.raises(bs.InputError, match="one account alone cannot show"):
        grouped.score_one(LATER.row(0, named=True))


def test_explain_agrees_with_score(grouped):
    scores = grouped.score(LATER, context=EARLIER)
    at = scores["log_odds"].arg_max()
    by_id = grouped.explain(LATER, id=LATER["account_id"][at], context=EARLIER)
    alone = grouped.explain(LATER.row(at, named=True), context=[EARLIER, LATER])
    assert by_id.log_odds == alone.log_odds == pytest.approx(scores["log_odds"][at])


def test_a_saved_model_scores_alike_and_holds_no_key(grouped, tmp_path):
    grouped.save(path := tmp_path / "model.json")
    expected = grouped.score(LATER, 2, context=EARLIER)
    assert_frame_equal(bs.load(path).score(LATER, 2, context=EARLIER), expected)
    words = set(re.findall(r'"([^"]*)"', json.dumps(json.loads(path.read_text()))))
    assert words.isdisjoint(pl.concat(EARLIER["account_id", "signup_ip", "device_id"]))
    assert not re.search(r"\d+\.\d+\.\d+\.", path.read_text())


def test_unlabelled_accounts_count_in_training_and_streaming_changes_little(grouped, monkeypatch):
    sparse = EARLIER.with_columns(pl.when(pl.int_range(pl.len()) % 3 == 0).then("fake"))
    with pytest.warns(bs.BayesiftWarning, match="as unlabelled"):
        thin = bs.Screener.train(sparse, **GROUPED)
    monkeypatch.setattr(_row_sample, "MOST_ROWS", 2000)
    best = grouped.evaluate(LATER, context=EARLIER).average_precision
    for screener in thin, bs.Screener.train(EARLIER, **GROUPED):
        assert screener.evaluate(LATER, context=EARLIER).average_precision > best - 0.05


def test_unix_times_give_the_scores_of_dates(grouped):
    earlier, later = (x.with_columns(pl.col("created_at").dt.epoch("s")) for x in (EARLIER, LATER))
    screener = bs.Screener.train(earlier, **GROUPED)
    assert_frame_equal(
        screener.score(later, context=earlier), grouped.score(LATER, context=EARLIER)
    )


def test_the_report_draws_farms_and_their_keys_stay_text(grouped, tmp_path):
    ips, key = [f"240.12.7.{n}" for n in range(60)], "<script>alert(1)</script>"
    farm = like_first(60, signup_ip=ips, device_id=[key] * 60, created_at=minutes(range(60)))
    more = farm[-1].with_columns(account_id=pl.lit("y"), signup_ip=None).cast(farm.schema)
    grouped.evaluate([farm, more, LATER], context=EARLIER, report=tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert "240.12.7.0/24" in page
    assert 'aria-label="Arrivals over time"' in page
    assert key not in page


def test_a_model_with_groups_is_compared_with_one_without(grouped):
    plain = bs.Screener.train(EARLIER.drop("signup_ip", "device_id"), id="account_id")
    assert plain.compare(grouped, LATER, context=EARLIER).log_loss_change_interval[1] < 0


def test_too_many_accounts_are_refused_with_their_size(grouped, monkeypatch):
    monkeypatch.setattr(_limits, "_spare_bytes", lambda: 10_000)
    with pytest.raises(bs.TooLarge, match=r"6,000 accounts would need .* bayesift\.spark"):
        grouped.score(LATER, context=EARLIER)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"time": None}, "name the column that says when each arrived"),
        ({"groups": ["signup_id"]}, "'signup_id' is missing"),
        ({"groups": ["fake"]}, "cannot also be a group"),
        ({"time": "posts"}, "must hold dates and times, or Unix timestamps"),
    ],
)
def test_bad_settings_are_named(options, message):
    with pytest.raises(bs.InputError, match=message):
        bs.Screener.train(EARLIER, **GROUPED | options)
