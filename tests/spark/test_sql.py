import polars as pl
import pytest

import bayesift as bs
from bayesift.screening._simulation import simulate_signups
from tests.databases import assert_sql_scores, at_edges, awkward_screener
from tests.farms import GROUPED
from tests.sql.test_expressions import assert_same_values

pytestmark = pytest.mark.filterwarnings("ignore::bayesift.BayesiftWarning")


@pytest.fixture
def run(spark):
    def run(table, sql):
        spark.createDataFrame(table.to_arrow()).createOrReplaceTempView("accounts")
        return pl.DataFrame(spark.sql(sql).toArrow())

    return run


def test_edges_blanks_and_awkward_names(run):
    screener = awkward_screener()
    assert_sql_scores(run, "spark", screener, at_edges(screener, 0))


def test_texts_and_groups(run):
    table = simulate_signups(6000, 0, days=7).drop("client")
    screener = bs.Screener.train(table, **GROUPED)
    assert {"username", "bio"} <= {*screener.features}
    assert "before" in str(screener.features)
    assert_sql_scores(run, "spark", screener, table[:600])


@pytest.mark.parametrize(
    "sql",
    [
        "COALESCE(x / y, -1) + ROUND(y, 1) * LN(x) + EXTRACT(week FROM t) + d_days",
        "SIGN(1 / CEIL(x)) + 3 * SIGN(1 / ROUND(y)) + 9 * SIGN(1 / TRUNC(-x))",
        "CONCAT_WS('''', UPPER(s), SPLIT_PART(u, '@', -1), LEFT(s, -1), b AND u LIKE '%\\')",
    ],
)
def test_expressions(run, sql):
    assert_same_values(run, "spark", sql)
