from datetime import date, timedelta

import polars as pl
import pytest

import bayesift as bs
from tests.accounts import textbook_accounts

TEXTBOOK_SPEC = """
label = "fake"
id = "account_id"
model = "naive"
alpha = 0
calibrate = false

[features]
posts_per_day   = { expr = "statuses_count / created_at_days", bins = ["<= 0.05", "< 0.2"] }
friends_per_day = { expr = "friends_count / created_at_days", bins = ["<= 0.1", "< 0.8"] }
real_avatar     = { kind = "categorical" }
"""


@pytest.fixture(scope="module")
def raw_accounts():
    return textbook_accounts().select(
        "real_avatar",
        "fake",
        account_id=pl.int_range(pl.len()),
        created_at=pl.lit("2009-09-23"),
        statuses_count=(100 * pl.col("posts_per_day")).round().cast(int),
        friends_count=(100 * pl.col("friends_per_day")).round().cast(int),
    )


@pytest.fixture(scope="module")
def spec(tmp_path_factory):
    path = tmp_path_factory.mktemp("spec") / "spec.toml"
    path.write_text(TEXTBOOK_SPEC, encoding="utf-8-sig")
    return path


def test_the_account_example_through_a_spec(raw_accounts, spec, tmp_path):
    bs.Screener.train(raw_accounts, spec=spec, as_of="2010-01-01").save(tmp_path / "model.json")
    screener = bs.load(tmp_path / "model.json")
    (tmp_path / "new.csv").write_text(
        "account_id,created_at,statuses_count,friends_count,real_avatar\n"
        "007,2009-12-22,1,2,no\n"
        "008,,,,no\n"
        "009,2010-01-01,0,0,no\n"
    )
    scores = screener.score(tmp_path / "new.csv")
    assert scores["account_id"].to_list() == ["007", "008", "009"]
    assert scores["probability"].to_list() == pytest.approx(
        [99 / 3214, 99 / 277, 99 / 277], abs=1e-12
    )
    account = {
        "created_at": "2020-01-01",
        "statuses_count": 1,
        "friends_count": 2,
        "real_avatar": False,
    }
    assert screener.score_one(account, as_of=date(2020, 1, 11)).probability == pytest.approx(
        99 / 3214
    )


def test_todays_date_is_never_assumed(raw_accounts, spec):
    with pytest.raises(bs.InputError, match=r"'created_at_days' is the age.*--as-of"):
        bs.Screener.train(raw_accounts, spec=spec)
    assert bs.Screener.train(raw_accounts, spec=spec, as_of="today").as_of >= date(2025, 1, 1)
    screener = bs.Screener.train(raw_accounts, spec=spec, as_of="2010-01-01")
    later = raw_accounts[:1].with_columns(created_at=date(2011, 1, 1))
    with pytest.warns(bs.BayesiftWarning, match="dates after 2010-01-01.*--as-of"):
        screener.score(later)
    with pytest.warns(bs.BayesiftWarning, match="dates after 2010-01-01.*--as-of"):
        screener.score_one(later.row(0, named=True))
    moved = screener.score(later, as_of=date(2011, 1, 1) + timedelta(100))
    assert moved.equals(screener.score(raw_accounts[:1]))


def test_a_date_becomes_its_age_without_a_spec(accounts):
    joined = pl.date(2020, 1, 1) - pl.duration(days=pl.col("followers"))
    dated = accounts.select("fake", joined=joined)
    by_date = bs.Screener.train(dated, as_of="2020-01-01")
    by_number = bs.Screener.train(accounts.select("fake", "followers"))
    assert by_date.features == ("joined_days",)
    assert by_date.score(dated).equals(by_number.score(accounts))
    assert (
        by_date.score_one(dated.row(0, named=True)).log_odds == by_date.score(dated)["log_odds"][0]
    )


def test_expressions_see_numbers_truths_and_text(accounts):
    sql = "CASE WHEN avatar AND verified = 0 AND client LIKE 'ph%' THEN 'plain' ELSE 'other' END"
    derived = bs.Screener.train(accounts, spec={"features": {"look": {"expr": sql}}})
    is_plain = (
        (pl.col("avatar") == "yes") & pl.col("verified").is_null() & (pl.col("client") != "web")
    )
    direct = accounts.select("fake", is_plain=is_plain)
    assert derived.score(accounts).equals(bs.Screener.train(direct).score(direct))


@pytest.mark.parametrize(
    ("feature", "message"),
    [
        ({"expr": "ratio - AVG(ratio)"}, "from that row alone"),
        ({"expr": "1 + 1"}, "it names no column"),
        ({"expr": "MAX(ratio)"}, "from that row alone"),
        ({"expr": "LAG(ratio) OVER (ORDER BY ratio)"}, "from that row alone"),
        ({"expr": "ratio + (SELECT 1)"}, "subquery"),
        ({"expr": "ratio * EXTRACT(year FROM current_date)"}, "reads the clock"),
        ({"expr": "ratio +"}, r"feature 'x' = 'ratio \+' cannot be used"),
        ({"expr": "ratio followers"}, "is an operator missing"),
        ({"expr": "client * 2"}, "cannot be used"),
        ({"expr": "avatar = 'no'"}, "boolean here, not text"),
        ({"expr": "ratio > 1 OR 'Yes' <> avatar"}, "boolean here, not text"),
        ({"expr": "CASE avatar WHEN 'no' THEN 1 ELSE 0 END"}, "boolean here, not text"),
        ({"expr": "folowers / 2"}, "did you mean 'followers'"),
        ({"expr": "fake + ratio"}, "label 'fake' cannot also be used"),
        ({"expr": "ratio", "bins": ["< 2", "< 1"]}, "must increase"),
        ({"expr": "ratio", "bin": ["< 2"]}, "features.x.bin.*did you mean 'bins'"),
        ({"expr": "ratio", "kind": "categorical", "bins": ["< 2"]}, "has no bins"),
        ({"expr": "client", "bins": ["< 2"]}, "not a number"),
        ({}, "column 'x' is missing"),
    ],
)
def test_a_bad_feature_is_refused(accounts, feature, message):
    with pytest.raises(bs.InputError, match=message):
        bs.Screener.train(accounts, spec={"features": {"x": feature}})


def test_a_stated_feature_is_used_even_if_it_looks_like_an_id(accounts):
    trained = bs.Screener.train(accounts, spec={"features": {"account": {"kind": "binned"}}})
    assert trained.features == ("account",)


def test_a_spec_that_is_not_toml_is_refused_with_its_line(accounts, tmp_path):
    (tmp_path / "spec.toml").write_text('label = "fake"\nid = account\n')
    with pytest.raises(bs.InputError, match=r"spec\.toml is not valid TOML.*line 2"):
        bs.Screener.train(accounts, spec=tmp_path / "spec.toml")
