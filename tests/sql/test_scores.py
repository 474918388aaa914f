from datetime import UTC, datetime, timedelta
from functools import cache

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import bayesift as bs
from bayesift.screening._simulation import simulate_signups
from tests.databases import (
    AS_OF,
    NAMES,
    assert_sql_scores,
    at_edges,
    awkward_accounts,
    awkward_screener,
    on_duckdb,
)
from tests.farms import GROUPED, community, signups

pytestmark = pytest.mark.filterwarnings("ignore::bayesift.BayesiftWarning")
trained = cache(awkward_screener)
TEXTS = [
    "",
    " ",
    "o'hara; --",
    "ÉCOLE Straße",
    "東京タワー 無料",
    "see WWW.Spam.example/x!",
    "x" * 1200,
]
ADDRESSES = [
    *("240.1.2.3", "::ffff:240.1.2.9", "::FFFF:f001:0203", "240.1.02.3", "240.1.2.256", "nonsense"),
    *("2001:db8::1", "2001:0DB8:0:0:0:0:0:1", "2001:db8::2:1", "2001:db8:0:1::", "::", "1::2::3"),
    *("240.1.2.3/32", "240.1.2.3/128", "2001:db8::1/128", "2001:db8::/32"),
]


@pytest.mark.parametrize("model", ["weighted", "tan", "naive"])
@settings(max_examples=settings().max_examples // 8)
@given(seed=st.integers(0, 2**31))
def test_sql_equals_score_on_edges_blanks_and_new_values(run, dialect, model, seed):
    assert_sql_scores(run, dialect, trained(model), at_edges(trained(model), seed))


def test_the_awkward_model_has_a_ratio_an_age_and_pairs():
    model = trained("weighted")._model
    assert {one.sort for one in model.preparation.features.values()} == {"column", "age", "ratio"}
    assert model.scorer.interactions


@settings(max_examples=settings().max_examples // 4)
@given(st.lists(st.text("'\"`;-/*\\$%{}\n a?:é", min_size=1, max_size=6), min_size=6, max_size=6))
def test_any_name_or_category_stays_text(run, dialect, texts):
    name = f"n{texts.pop()}n".replace("${", "$")
    table = pl.DataFrame({name: [*texts, "a", "b"] * 30}).with_row_index("id")
    table = table.cast({"id": pl.Int64}).with_columns(fake=pl.col("id") % 14 < 5)
    screener = bs.Screener.train(table, id="id", model="naive", kinds={name: "categorical"})
    assert_sql_scores(run, dialect, screener, table)


def test_expressions_with_nought_over_nought(run, dialect):
    above, below = (f'"{name.replace(chr(34), chr(34) * 2)}"' for name in NAMES[:2])
    spec = {
        "rate": {"expr": f"{above} / {below}", "bins": ["< 0.5", "<= 1", "< 1e300"]},
        "per day": {"expr": f"{above} / created_days"},
        "band": {"expr": f"CASE WHEN {above} > 5 THEN 'it''s; --' ELSE 'few' END"},
        "hour": {"expr": "HOUR(created)", "kind": "categorical"},
    }
    screener, table = awkward_screener(spec={"features": spec}), at_edges(trained("naive"), 0)
    assert len(table.filter(pl.all_horizontal(pl.col(NAMES[:2]) == 0))) > 3
    assert_sql_scores(run, dialect, screener, table)


def test_texts(run, dialect):
    table = simulate_signups(6000, 0).drop("client", "signup_ip", "device_id")
    table = table.drop("bio", "email") if dialect == "sqlite" else table
    screener = bs.Screener.train(table[:5500], id="account_id")
    assert {"username", "bio"} & {*table.columns} <= {*screener.features}
    odd = pl.Series(TEXTS).sample(500, with_replacement=True, seed=0)
    texts = pl.col("^(username|bio|email)$")
    new = table[5500:].with_columns(
        pl.when(pl.int_range(500) % 2 == 0).then(texts + odd).otherwise(texts)
    )
    assert_sql_scores(run, dialect, screener, new)


@pytest.mark.parametrize("is_unix", [False, True])
def test_groups_with_ties_ends_of_windows_and_ipv6(run, dialect, is_unix):
    earlier, later = signups()
    start, random = later["created_at"][0], np.random.default_rng(0)
    odd = later[:300].with_columns(
        signup_ip=pl.Series(ADDRESSES).append(pl.Series([None], dtype=pl.String))[
            random.integers(13, size=300)
        ],
        created_at=pl.Series(
            [start + timedelta(minutes=10 * int(n)) for n in random.integers(9, size=300)]
        ),
    )
    odd = odd.cast(later.schema)
    tables = (
        earlier,
        pl.concat([odd, later[300:900]]).with_columns(
            pl.when(pl.int_range(900) != 7).then("created_at")
        ),
    )
    if dialect != "duckdb":
        tables = [one.unnest("client", separator=".") for one in tables]
    if is_unix:
        tables = [one.with_columns(pl.col("created_at").dt.epoch("s")) for one in tables]
    screener = bs.Screener.train(tables[0], **GROUPED)
    assert any("subnet in the" in name for name in screener.features)
    assert_sql_scores(run, dialect, screener, tables[1])


def test_terms_are_those_of_explain(run, dialect):
    screener, table = trained("weighted"), awkward_accounts(3, 1)
    found = run(table, screener.to_sql("accounts", dialect, AS_OF, terms=True)).sort("the; id")
    for account, row in zip(table.iter_rows(named=True), found.iter_rows(), strict=True):
        expected = screener.explain(account, as_of=AS_OF).contributions
        assert row[4:] == pytest.approx([expected[name] for name in screener.features], abs=1e-9)
    assert found.columns[4] == f"{screener.features[0]}_term"


def test_without_as_of_ages_count_from_the_databases_date(run, dialect):
    today = datetime.now(UTC).date()
    table = pl.select(
        id=pl.int_range(600), created=today - pl.duration(days=pl.int_range(600) % 2 * 80)
    )
    spec = {"features": {"created_days": {"bins": ["< 40"]}}}
    past = table.with_columns(pl.col("created") - (today - AS_OF), fake=pl.col("id") % 2)
    screener = bs.Screener.train(past, id="id", spec=spec, as_of=AS_OF)
    found = run(table, screener.to_sql("accounts", dialect)).sort("id")
    assert found["flagged"].cast(pl.Int64).to_list() == [0, 1] * 300


def test_without_an_id_rows_are_numbered(run, dialect):
    table = awkward_accounts(500, 0).drop("the; id")
    assert_sql_scores(run, dialect, bs.Screener.train(table, as_of=AS_OF), table)


def test_a_table_is_named_with_its_schema_and_never_run():
    sql = trained("naive").to_sql("main.accounts")
    assert len(on_duckdb(awkward_accounts(5, 0), sql)) == 5
    assert '"a; DROP TABLE b"' in trained("naive").to_sql("a; DROP TABLE b")


def test_what_cannot_be_written_is_refused_by_name():
    table, links = community()
    with pytest.raises(bs.InputError, match=r"neighbours.*train without --links"):
        bs.Screener.train(table, id="id", links=links).to_sql("accounts")
    with pytest.raises(bs.InputError, match=r"'bio' \(SQLite .*--ignore bio"):
        bs.Screener.train(simulate_signups(3000, 0)["bio", "fake"]).to_sql("accounts", "sqlite")
    spec = {"features": {"back": {"expr": "REVERSE(answer::TEXT)"}}}
    with pytest.raises(bs.InputError, match=r"'back' .*polars.*--spec"):
        awkward_screener(spec=spec).to_sql("accounts")
    with pytest.raises(bs.InputError, match="dialect"):
        trained("naive").to_sql("accounts", "oracle")
